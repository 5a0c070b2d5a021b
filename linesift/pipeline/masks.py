"""Runs, dilation and window sums on arrays with one value per frame."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linesift_reference.signals import Bools, Floats, Ints

# A score of 1 in cumulative sums, which NumPy computes six times as fast in integers. Q22
# represents the fixed engine's scores exactly, even after the weights in alignment.py.
Q22_ONE = 1 << 22


class Run(NamedTuple):
    """A half-open range of frame indices."""

    start: int
    end: int


def find_run_boundaries(values: NDArray[np.generic]) -> list[int]:
    """Return the start index of each run of equal values, followed by `len(values)`."""
    return [0, *((values[1:] != values[:-1]).nonzero()[0] + 1).tolist(), len(values)]


def find_runs(mask: Bools) -> Iterator[Run]:
    """Return the runs of True. Later changes to `mask` do not affect the iterator."""
    padded_mask = np.zeros(len(mask) + 2, bool)
    padded_mask[1:-1] = mask
    edges = (padded_mask[1:] != padded_mask[:-1]).nonzero()[0].tolist()
    return map(Run, edges[::2], edges[1::2], strict=True)


def find_short_runs(mask: Bools, min_length: int) -> Iterator[Run]:
    """Yield the runs of True that are shorter than `min_length` and touch neither end of `mask`."""
    for run in find_runs(mask):
        if run.end - run.start < min_length and run.start > 0 and run.end < len(mask):
            yield run


def clear_short_runs(mask: Bools, min_length: int) -> None:
    for start, end in find_short_runs(mask, min_length):
        mask[start:end] = False


def dilate_mask(mask: Bools, radius: int) -> Bools:
    dilated_mask = np.zeros(len(mask), bool)
    for start, end in find_runs(mask):
        dilated_mask[max(start - radius, 0) : end + radius] = True
    return dilated_mask


def compute_window_sums(values: Floats, before: int, after: int) -> Ints:
    """Return, per frame i, the Q22 sum of the zero-padded `values[i - before : i + after + 1]`."""
    sums = np.zeros(before + len(values) + after + 1, np.int64)
    sums[before + 1 : before + 1 + len(values)] = values * Q22_ONE
    np.add.accumulate(sums, out=sums)
    return sums[before + after + 1 :] - sums[: len(values)]
