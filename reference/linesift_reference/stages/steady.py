"""The steady (debounced) label and the lag of each change: the base class and the hangover rule."""

from typing import NamedTuple

import numpy as np

from ..model.labels import TONE
from ..model.model import Model
from ..signals import Ints, to_frames

MAX_LAG = 32767  # frames; int16 on the device
TONE_DELAY = to_frames(0.04)  # latency of the tone score, in a model with a voice output


class FrameDecision(NamedTuple):
    """The input of the rules for one frame."""

    label: int
    scores: list[float]
    voice: float
    music_presence: float
    quiet_count: int  # consecutive quiet hops, including this one


def compute_class_delays(model: Model) -> Ints:
    """Return the latency of each class score in frames. Silence is gated, so it has none."""
    delays = np.full(len(model.classes), to_frames(model.delay))
    if model.has_voice and TONE in model.classes:
        delays[model.find_class_index(TONE)] = TONE_DELAY
    delays[-1] = 0
    return delays


class SteadyRule:
    """Base class of both rules. The initial label is silence, the last class."""

    def __init__(self, model: Model) -> None:
        self.label = self.previous_label = self._silence_index = len(model.trained_classes)
        self._delays = compute_class_delays(model).tolist()
        self._max_lag = 0  # keeps the onsets of successive changes strictly increasing

    def push(self, frame: FrameDecision) -> int:
        """Return the lag of a label change (frames since its onset, inclusive), or 0 if none."""
        self._max_lag = min(self._max_lag + 1, MAX_LAG)
        label, lag = self._select_label(frame)
        if label == self.label:
            return 0
        self.previous_label, self.label = self.label, label
        lag = min(lag, self._max_lag)
        self._max_lag = lag - 1
        return lag

    def _select_label(self, frame: FrameDecision) -> tuple[int, int]:
        """Return the steady label after `frame`, and its lag if it differs from `self.label`."""
        raise NotImplementedError

    def _compute_lag(self, label: int, frame_count: int, frame: FrameDecision) -> int:
        """Return the lag of a change to `label` that has had evidence for `frame_count` frames.

        The detection latency of a change is the smaller of the delays of its two classes.
        """
        if label == self._silence_index:
            return max(frame_count, frame.quiet_count)
        return frame_count + min(self._delays[self.label], self._delays[label])


class HangoverRule(SteadyRule):
    """A label becomes steady when its run is longer than the hangover."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._hangover_frames = to_frames(model.hangover)
        self._last_frame_label, self._repeat_count = self.label, 0
        self._mismatch_count = 0  # consecutive frames whose label is not the steady label

    def _select_label(self, frame: FrameDecision) -> tuple[int, int]:
        self._repeat_count = self._repeat_count + 1 if frame.label == self._last_frame_label else 0
        self._last_frame_label = frame.label
        self._mismatch_count = 0 if frame.label == self.label else self._mismatch_count + 1
        if not self._mismatch_count or self._repeat_count < self._hangover_frames:
            return self.label, 0
        lag, self._mismatch_count = self._compute_lag(frame.label, self._mismatch_count, frame), 0
        return frame.label, lag
