"""Run-length encoded frame labels, which keep memory use low for long recordings."""

import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .annotations import Annotation, to_frame_index


class FrameSpan(NamedTuple):
    start: int  # frame index, inclusive
    end: int  # frame index, exclusive
    label: str


class Runs:
    """One label per frame, appended in blocks of any size."""

    def __init__(self, labels: NDArray[np.str_] | None = None) -> None:
        self.frame_count = 0
        self._starts = array("q")
        self._labels: list[str] = []
        if labels is not None:
            self.push(labels)

    def push(self, labels: NDArray[np.str_]) -> None:
        is_run_start = np.empty(len(labels), bool)
        is_run_start[:1] = labels[:1] != (self._labels[-1] if self._labels else "")
        is_run_start[1:] = labels[1:] != labels[:-1]
        self._starts.extend((self.frame_count + np.flatnonzero(is_run_start)).tolist())
        self._labels.extend(map(sys.intern, labels[is_run_start].tolist()))
        self.frame_count += len(labels)

    def iter_range(self, start: int, end: int) -> Iterator[FrameSpan]:
        """Yield the runs in the frame range [start, end), clipped to that range."""
        end = min(end, self.frame_count)
        index = bisect_right(self._starts, start)
        while start < end:
            run_end = min(self._starts[index], end) if index < len(self._starts) else end
            yield FrameSpan(start, run_end, self._labels[index - 1])
            start, index = run_end, index + 1

    def __iter__(self) -> Iterator[FrameSpan]:
        return self.iter_range(0, self.frame_count)


def build_true_runs(
    annotations: Iterable[Annotation], frame_count: int = sys.maxsize
) -> list[FrameSpan]:
    """Convert `annotations` to sorted, non-overlapping runs within `frame_count` frames."""
    return remove_overlaps(
        FrameSpan(
            to_frame_index(span.start), min(to_frame_index(span.end), frame_count), span.label
        )
        for span in annotations
    )


def remove_overlaps(runs: Iterable[FrameSpan]) -> list[FrameSpan]:
    """Sort `runs`, and assign overlapping frames to the run that starts first."""
    disjoint_runs: list[FrameSpan] = []
    for start, end, label in sorted(runs):
        start = max(start, disjoint_runs[-1].end) if disjoint_runs else start
        if start < end:
            disjoint_runs.append(FrameSpan(start, end, label))
    return disjoint_runs


def join_runs(runs: Iterable[FrameSpan], gap_threshold: int = 1) -> list[FrameSpan]:
    """Merge consecutive runs with equal labels whose gap is below `gap_threshold` frames."""
    merged_runs: list[FrameSpan] = []
    for run in runs:
        if (
            merged_runs
            and merged_runs[-1].label == run.label
            and run.start - merged_runs[-1].end < gap_threshold
        ):
            run = run._replace(start=merged_runs.pop().start)
        merged_runs.append(run)
    return merged_runs
