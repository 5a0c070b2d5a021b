"""Excerpts of real calls, which keep their own timing, pauses and line noise."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ..clips import Clip
from ..model.labels import NOISE, SILENCE, SPEECH
from ..signals import HOP, RATE, to_frames
from .distributions import compute_group_probabilities
from .levels import close_short_pauses
from .settings import Settings
from .turns import Turn, crop_turns


def is_recorded_call(clip: Clip) -> bool:
    """Whether the labels of `clip` have speech and another class besides silence."""
    labels = {span.label for span in clip.spans} - {SILENCE}
    return SPEECH in labels and len(labels) > 1 and len(clip.samples) >= HOP


class RecordedCalls:
    def __init__(self, clips: Sequence[Clip]) -> None:
        self._clips = list(filter(is_recorded_call, clips))
        lengths = [len(clip.samples) for clip in self._clips]
        self._probabilities = compute_group_probabilities(lengths, [c.group for c in self._clips])
        self.seconds = sum(lengths) / RATE

    def draw_turns(self, hop_count: int, rng: Generator) -> list[Turn]:
        """From one call, which starts again if it is shorter than `hop_count`."""
        clip = self._clips[rng.choice(len(self._clips), p=self._probabilities)]
        turns = list(_split_into_turns(clip))
        call_hop_count = sum(turn.hop_count for turn in turns)
        start = 0 if Settings.recorded_call_from_start(rng) else int(rng.integers(call_hop_count))
        return crop_turns(turns * ((start + hop_count) // call_hop_count + 1), hop_count, start)


def _split_into_turns(clip: Clip) -> Iterator[Turn]:
    """One turn for each span, and an unlabelled one for the time between two spans."""
    hop_count = len(clip.samples) // HOP
    has_signal = np.ptp(clip.samples[: hop_count * HOP].reshape(-1, HOP), axis=1) > 0
    call = Turn(NOISE, clip.samples[: hop_count * HOP].astype(np.float32), has_signal)
    inactive = call._replace(active=np.zeros(hop_count, bool))
    offset = 0
    for span in clip.spans:
        start, end = max(to_frames(span.start), offset), to_frames(span.end)
        yield inactive.slice_hops(offset, start)._replace(is_labelled=False)
        if span.label in (NOISE, SILENCE):
            yield inactive.slice_hops(start, end)
        else:
            turn = call.slice_hops(start, end)
            yield turn._replace(label=span.label, active=close_short_pauses(turn.active))
        offset = max(start, end)
    yield inactive.slice_hops(offset, hop_count)._replace(is_labelled=False)
