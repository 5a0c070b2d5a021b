"""Statistics over a trailing window of frames."""

import numpy as np

from ..signals import Floats, Ints
from ..stages.history import History


class TrailingWindow:
    """The last `length` frames, or all frames while the stream is shorter than that.

    Each `compute_` method advances the window by the frames that it receives.
    """

    def __init__(self, length: int) -> None:
        self._length = length
        self._history = History(length)
        self._valid_count = 0

    def compute_mean(self, rows: Floats) -> Floats:
        prefix_sums = self._history.extend(rows).cumsum(axis=0)
        window_sums = prefix_sums[self._length :] - prefix_sums[: -self._length]
        return window_sums / self._advance_valid_counts(len(rows))[:, None]

    def compute_fraction_below(self, values: Floats, mean_factor: float) -> Floats:
        """Return the fraction of each window below `mean_factor` x its mean. `values` are >= 0."""
        windows = self._history.push_windows(values)[:, 1:]
        valid_counts = self._advance_valid_counts(len(values))
        thresholds = mean_factor * windows.sum(axis=1) / valid_counts
        padding_counts = (self._length - valid_counts) * (thresholds > 0)  # initial zeros
        below_counts = np.count_nonzero(windows < thresholds[:, None], axis=1)
        return (below_counts - padding_counts) / valid_counts

    def _advance_valid_counts(self, frame_count: int) -> Ints:
        """Return the number of non-padding frames in the window at each new frame."""
        valid_counts = np.minimum(self._valid_count + np.arange(1, frame_count + 1), self._length)
        self._valid_count = int(valid_counts[-1])
        return valid_counts
