"""P-sigma: variability of the distances between delta vectors. High for speech, low for music."""

import numpy as np

from ..signals import Floats
from .history import History

CHANGE_LIMIT = 4.0  # keeps the device's sum of squares in 32 bits
MIN_DEVIATION = 2.0**-16  # 64 LSBs of that sum


class PSigma:
    def __init__(self, frame_count: int) -> None:
        self._delta_history = History(2)
        self._distance_history = History(frame_count - 1)

    def push(self, deltas: Floats) -> Floats:
        """Return ln P per frame. `deltas` must exclude c0."""
        windows = self._delta_history.push_windows(deltas)
        differences = np.clip(windows[..., 2:] - windows[..., :2], -CHANGE_LIMIT, CHANGE_LIMIT)
        distances = np.square(differences).sum(axis=1)
        deviations = self._distance_history.push_windows(distances).std(axis=-1)
        lag2_std, lag1_std = np.maximum(deviations, MIN_DEVIATION).T
        return np.log(np.square(lag1_std - lag2_std) + np.maximum(lag1_std, lag2_std))
