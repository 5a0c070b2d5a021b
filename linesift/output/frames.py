"""Writes one CSV row per frame. Each block of rows is assembled from lookup tables of bytes."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from linesift_reference.frames import Frames
from linesift_reference.model.outputs import OUTPUTS
from linesift_reference.signals import FRAME_RATE, Floats

from ..common.tables import encode_utf8, format_csv_row
from .writer import Writer, WriterContext

type Cells = NDArray[np.bytes_]
SCORE_STEPS = 10_000
COLUMN_TITLES = ("file", "channel", "time", "label", "steady")


class FrameWriter(Writer):
    """Writes the output of `Stream`, without smoothing or delay compensation."""

    suffix = ".frames.csv"
    needs_segments = False
    needs_unfiltered_frames = True

    @staticmethod
    def format_header(classes: tuple[str, ...]) -> str:
        score_titles = [
            f"{name} score" if name in (*COLUMN_TITLES, *OUTPUTS) else name for name in classes
        ]
        return format_csv_row(*COLUMN_TITLES, *score_titles, *OUTPUTS)

    def __init__(self, context: WriterContext) -> None:
        super().__init__(context)
        self._sorted_classes = np.sort(context.model.classes)
        self._label_cells = _encode_cells(
            [f",{format_csv_row(name)[:-1]}" for name in self._sorted_classes.tolist()]
        )
        prefixes = [
            format_csv_row(context.source.path, channel) for channel in range(context.channel_count)
        ]
        self._prefix_cells = _encode_cells([f"{prefix[:-1]}," for prefix in prefixes])
        self._fraction_cells = _encode_cells(
            [f".{hundredths:02}" for hundredths in range(FRAME_RATE)]
        )
        self._frame_count = 0

    def on_frames(self, frames: Sequence[Frames]) -> None:
        frame_count = len(frames[0])
        seconds, hundredths = np.divmod(
            np.arange(self._frame_count, self._frame_count + frame_count), FRAME_RATE
        )
        self._frame_count += frame_count
        second_cells = np.arange(seconds[0], seconds[-1] + 1).astype(f"S{len(str(seconds[-1]))}")
        rows = [
            _concatenate_columns(
                np.full(frame_count, prefix, self._prefix_cells.dtype),
                second_cells[seconds - seconds[0]],
                self._fraction_cells[hundredths],
                self._label_cells[self._sorted_classes.searchsorted(channel_frames.labels)],
                self._label_cells[self._sorted_classes.searchsorted(channel_frames.steady)],
                *(_format_scores(getattr(channel_frames, name)) for name in ("scores", *OUTPUTS)),
                np.full(frame_count, b"\n"),
            )
            for prefix, channel_frames in zip(self._prefix_cells, frames, strict=True)
        ]
        self.context.write(np.hstack(rows).tobytes().replace(b"\0", b"").decode())


def _encode_cells(texts: list[str]) -> Cells:
    """Encode `texts` as an array of byte strings, zero-padded to equal width."""
    return np.array([encode_utf8(text) for text in texts])


def _concatenate_columns(*columns: Cells) -> NDArray[np.uint8]:
    return np.hstack([np.ravel(cells).view(np.uint8).reshape(len(cells), -1) for cells in columns])


def _format_scores(scores: Floats) -> Cells:
    return _build_score_cells()[np.rint(scores * SCORE_STEPS).astype(np.intp)]


@cache
def _build_score_cells() -> Cells:
    return _encode_cells([f",{step / SCORE_STEPS:.4f}" for step in range(SCORE_STEPS + 1)])
