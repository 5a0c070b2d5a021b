"""Fingerprints of recent speech, and the search for an earlier occurrence of a recording.

A fingerprint is the direction in which the cepstrum moves, as a unit vector per 20 ms. It does not
depend on gain or on a fixed filter, and a lost packet changes only the vectors that overlap it.
"""

from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linesift_reference.signals import to_frames

from .history import History

type Vectors = NDArray[np.float32]  # frames x coefficients

STRIDE = 2  # frames per stored vector
CONTEXT_FRAMES = 6  # a vector also depends on this many earlier frames
CAPACITY = to_frames(120.0) // STRIDE  # vectors; the oldest are discarded
MAX_COEFFICIENTS = 13
MAX_PRODUCT_SIZE = 1 << 18  # multiplications per matrix product; BLAS starts threads for more
NORM_FLOOR = 5.0  # shortens the vectors of stationary sound, whose direction is noise


class Match(NamedTuple):
    similarity: float  # the cosine of the aligned vectors
    lag: int  # frames from the earlier occurrence to this one


def compute_vectors(history: History, start: int, end: int) -> Vectors:
    """Return one vector per frame from `start` to `end`. Requires `start >= CONTEXT_FRAMES`."""
    cepstra = history.get_cepstra(start - CONTEXT_FRAMES, end)[:, :MAX_COEFFICIENTS]
    sums = cepstra[2:] + cepstra[1:-1] + cepstra[:-2]
    deltas = sums[4:] - sums[:-4]
    deltas *= _WEIGHTS[: deltas.shape[1]]
    deltas /= np.sqrt(np.vecdot(deltas, deltas) + NORM_FLOOR**2)[:, None]
    return deltas


# Equalises the variances of the coefficients, which decrease with their order.
_WEIGHTS = (np.arange(1, MAX_COEFFICIENTS + 1, dtype=np.float32) / 8) ** 0.8


def _correlate_vectors(query: Vectors, stored: Vectors) -> Vectors:
    """Return the sum of dot products for each phase of `query` (row) and offset in `stored`."""
    products, length = query @ stored.T, len(query) // STRIDE
    row_stride, item_size = products.strides
    strides = (row_stride, STRIDE * row_stride + item_size, item_size)  # diagonals of `products`
    shape = (STRIDE, length, len(stored) - length + 1)
    totals: Vectors = np.ndarray(shape, np.float32, products, 0, strides).sum(axis=1)
    return totals


def _append_rows[T: np.generic](buffer: NDArray[T], row_count: int, rows: NDArray[T]) -> NDArray[T]:
    """Append `rows` to the first `row_count` of `buffer`, in place, discarding the oldest if it is
    full. Return the rows in use."""
    rows = rows[-len(buffer) :]
    if (excess_count := row_count + len(rows) - len(buffer)) > 0:
        # As flat arrays, since NumPy would copy overlapping rows through a temporary.
        retained = buffer[excess_count:row_count].ravel()
        buffer.ravel()[: len(retained)] = retained
        row_count -= excess_count
    buffer[row_count : row_count + len(rows)] = rows
    return buffer[: row_count + len(rows)]


class FingerprintStore:
    """The vectors of the most recent speech, with their frame indices."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._vectors: Vectors = np.empty((0, 0), np.float32)
        self._frame_indices = np.empty(0, np.int64)
        self.end_frame = CONTEXT_FRAMES  # the frames before it cannot be added any more

    def __len__(self) -> int:
        return len(self._frame_indices)

    def add_frames(self, start: int, end: int) -> None:
        start = max(start, self.end_frame)
        start += -start % STRIDE
        if start >= end:
            return
        vectors = compute_vectors(self._history, start, end)[::STRIDE]
        if not len(self):
            self._vector_buffer = np.empty((CAPACITY, vectors.shape[1]), np.float32)
            self._index_buffer = np.empty(CAPACITY, np.int64)
        frame_indices = np.arange(start, end, STRIDE)
        self._vectors = _append_rows(self._vector_buffer, len(self), vectors)
        self._frame_indices = _append_rows(self._index_buffer, len(self), frame_indices)
        self.end_frame = end

    def find_match(self, vectors: Vectors, start: int) -> Match:
        """Return the best alignment of `vectors`, which begin at frame `start`."""
        length = len(vectors) // STRIDE
        count = int(self._frame_indices.searchsorted(start))
        if not 0 < length <= count:
            return Match(0.0, 0)
        query = vectors[: length * STRIDE]
        chunk_size = max(MAX_PRODUCT_SIZE // query.size, 2 * length)
        total, phase, index = -inf, 0, 0
        for offset in range(0, count - length + 1, chunk_size - length + 1):
            totals = _correlate_vectors(query, self._vectors[offset:count][:chunk_size])
            if totals.item(best := int(totals.argmax())) > total:
                total, (phase, index) = totals.item(best), divmod(best, totals.shape[1])
                index += offset
        middle = length // 2
        lag = start + phase + middle * STRIDE - self._frame_indices.item(index + middle)
        matched = self._vectors[index : index + length]
        norms = float(np.vdot(query, query)) / STRIDE * float(np.vdot(matched, matched))
        return Match(total / (norms**0.5 + 1), lag)

    def compute_gains(self, vectors: Vectors, start: int, lag: int, threshold: float) -> Vectors:
        """Return by how much each vector's similarity to that `lag` frames earlier exceeds
        `threshold`, weighted by its squared length."""
        first, last = self._frame_indices.searchsorted((start - lag, start - lag + len(vectors)))
        references = vectors * (-threshold / STRIDE)
        references[self._frame_indices[first:last] + (lag - start)] += self._vectors[first:last]
        return np.vecdot(vectors, references)
