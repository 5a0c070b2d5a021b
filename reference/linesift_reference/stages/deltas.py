"""Delta features: the regression slope of each coefficient over time."""

import numpy as np

from ..signals import Floats
from .history import History

DELTA_LIMIT = 16.0  # Q11 in 16 bits on the device


class Deltas:
    """Linear regression over the last 2 x `width` + 1 frames, with a delay of `width` frames."""

    def __init__(self, width: int) -> None:
        offsets = np.arange(-width, width + 1)
        self._weights = offsets / np.square(offsets).sum()
        self._history = History(2 * width)

    def push(self, rows: Floats) -> Floats:
        return np.clip(self._history.push_windows(rows) @ self._weights, -DELTA_LIMIT, DELTA_LIMIT)
