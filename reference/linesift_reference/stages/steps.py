"""Rate conversion between frames and the steps of a stage that runs at a lower rate."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..signals import Floats
from .history import History
from .tap import Tap, pass_through


class Downsampler:
    """Selects every `period`th row from `offset`, and upsamples results by zero-order hold."""

    def __init__(self, period: int, offset: int) -> None:
        self._period, self._offset = period, offset
        self._histories: defaultdict[str, History] = defaultdict(lambda: History(1))

    def select_rows(self, rows: NDArray[Any]) -> NDArray[Any]:
        self._result_indices = (np.arange(len(rows)) - self._offset) // self._period + 1
        self.selection = slice(self._offset, None, self._period)
        self._offset = (self._offset - len(rows)) % self._period
        return rows[self.selection]

    def hold_results(self, stage: str, results: Floats) -> Floats:
        """Upsample `results`, one per selected row, to one per input row. Initially zeros."""
        return self._histories[stage].extend(results)[self._result_indices]

    def apply_tap(self, tap: Tap, stage: str, results: Floats) -> Floats:
        """Pass `results` through `tap`, which receives them at the input rate."""
        if tap is pass_through:
            return results
        return tap(stage, self.hold_results(stage, results))[self.selection]
