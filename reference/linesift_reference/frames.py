"""The per-frame results that both engines return for a block of samples."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .signals import FRAME_RATE, Floats

# Column indices of a result row: the leading fields of lsift_result_t, then the scores.
LABEL, STEADY, PREVIOUS, LAG, MUSIC_PRESENCE, VOICE, SCORES = range(7)
_INT16 = np.dtype(np.int16)


@dataclass(frozen=True, slots=True)
class RowLayout:
    """Column ranges and scale factors of the scores and cepstra in a result row."""

    class_names: NDArray[np.str_]
    width: int
    score_columns: slice
    mfcc_columns: slice
    score_scale: float = 1.0
    mfcc_scale: float = 1.0


class Event(NamedTuple):
    """A change of the steady label."""

    time: float  # onset of the change, in seconds from the start of the stream
    label: str
    previous: str


class Frames:
    """The results of consecutive frames, one per hop of 80 samples.

    Fields are unpacked on access, so unused fields cost nothing.
    """

    __slots__ = ("_data", "_may_have_events", "frame_offset", "layout")

    def __init__(
        self,
        values: bytes | array[Any] | NDArray[Any],
        layout: RowLayout,
        frame_offset: int,
        may_have_events: bool = True,
    ) -> None:
        self._data = values  # result rows in row-major order; bytes contain int16 values
        self.layout = layout
        self.frame_offset = frame_offset  # index of the first frame in the stream
        self._may_have_events = may_have_events

    def __len__(self) -> int:
        row_count = len(self._data) // self.layout.width
        return row_count // 2 if type(self._data) is bytes else row_count

    def __repr__(self) -> str:
        return f"Frames(labels={self.labels!r})"

    @property
    def labels(self) -> NDArray[np.str_]:
        """The highest-scoring class of each frame."""
        return self.layout.class_names.take(self._rows[:, LABEL].astype(np.intp))

    @property
    def steady(self) -> NDArray[np.str_]:
        """The debounced label of each frame: it changes only after sufficient evidence."""
        return self.layout.class_names.take(self._rows[:, STEADY].astype(np.intp))

    @property
    def events(self) -> list[Event]:
        """One event per change of `steady` in these frames, with strictly increasing times."""
        return self._build_events() if self._may_have_events else []

    @property
    def voice(self) -> Floats:
        """The probability that someone is talking in each frame, whatever else is audible."""
        return self._rows[:, VOICE] * self.layout.score_scale

    @property
    def music_presence(self) -> Floats:
        """The probability that music or a song is audible in each frame, also under a talker."""
        return self._rows[:, MUSIC_PRESENCE] * self.layout.score_scale

    @property
    def scores(self) -> Floats:
        """Frames x classes; each row sums to 1."""
        # Column-major, because NumPy iterates slowly over rows this short.
        return np.multiply(
            self._rows[:, self.layout.score_columns], self.layout.score_scale, order="F"
        )

    @property
    def mfcc(self) -> Floats:
        """Frames x coefficients, without channel normalisation; no columns with `mfcc=False`."""
        return self._rows[:, self.layout.mfcc_columns] * self.layout.mfcc_scale

    @property
    def values(self) -> memoryview:
        """The unscaled result rows in row-major order; `layout` describes the columns."""
        data = self._data
        return memoryview(data).cast("h") if isinstance(data, bytes) else memoryview(data)

    @staticmethod
    def concatenate(parts: Sequence[Frames]) -> Frames:
        """Join consecutive results of one engine."""
        rows = np.concatenate([part._rows for part in parts])
        return Frames(rows.ravel(), parts[0].layout, parts[0].frame_offset)

    def copy_scores(self, out: Floats) -> None:
        """Write `voice` to row 0 of `out`, and the scores of class i to row i + 1."""
        out[:] = self._rows[:, VOICE : self.layout.score_columns.stop].T
        out *= self.layout.score_scale

    @property
    def _rows(self) -> NDArray[Any]:
        values, width = self._data, self.layout.width
        if isinstance(values, bytes):
            return np.ndarray((len(values) // (2 * width), width), _INT16, values)
        return np.asarray(values).reshape(-1, width)

    def _build_events(self) -> list[Event]:
        rows, get_name, events = self._rows, self.layout.class_names.item, []
        for index in np.flatnonzero(rows[:, LAG]).tolist():
            row = rows[index, : LAG + 1].astype(int).tolist()
            onset_frame = self.frame_offset + index + 1 - row[LAG]
            events.append(
                Event(onset_frame / FRAME_RATE, get_name(row[STEADY]), get_name(row[PREVIOUS]))
            )
        return events


class Block(Frames):
    """Frames, with the 8 kHz samples of their hops."""

    __slots__ = ("samples",)

    def __init__(self, frames: Frames, samples: NDArray[np.int16]) -> None:
        self._data, self.layout = frames._data, frames.layout
        self.frame_offset, self._may_have_events = frames.frame_offset, frames._may_have_events
        self.samples = samples
