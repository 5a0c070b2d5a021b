"""Tracks stationary hiss or hum, so that the gate can close on a noisy line.

The noise floor has a low, constant level, but so can a tone or a sustained chord. It must
therefore also have no spectral peak, and be either spectrally flat (hiss) or at the recent minimum
level (hum).
"""

import math

import numpy as np

from ..model.frontend import FrontEnd
from ..signals import FRAME, RATE, Bools
from .analysis import Analysis

HOPS_PER_BLOCK = 8  # the block level is the maximum hop level, which is constant for hum
FLOOR_BLOCK_COUNT = 4  # consecutive noise blocks required to lock on to a floor
MAX_FLOOR_DBOV = -37.0  # applies to the first of those blocks
# Thresholds with hysteresis, as (while searching, while locked):
LEVEL_TOLERANCE_DB = (2.0, 5.0)  # deviation of a block level from that of the first block
MAX_PROMINENCE_DB = (4.0, 8.0)  # of band b over bands b - 2 and b + 2
FLATNESS_TOLERANCE_DB = (12.0, 16.0)  # peak-to-peak range of the midrange bands, for hiss
MIDRANGE_HZ = (500.0, 3000.0)  # excludes hum and the roll-off of telephone filters
MIN_LEVEL_HOLD_BLOCK_COUNT = 250  # blocks after which the tracked minimum level expires


def find_midrange_bands(frontend: FrontEnd) -> slice:
    """Return the mel bands whose centre frequencies are in MIDRANGE_HZ."""
    centres_hz = frontend.mel_edges[1:-1] * RATE / FRAME
    return slice(*np.searchsorted(centres_hz, MIDRANGE_HZ).tolist())


class NoiseFloor:
    def __init__(self, frontend: FrontEnd) -> None:
        self._midrange_bands = find_midrange_bands(frontend)
        self._hop_index = 0  # within the block
        self._block_dbov = -math.inf
        self._log_mel_sum = np.zeros(frontend.bands)  # over the even hops of the block
        self._noise_block_count = 0  # consecutive; saturates at FLOOR_BLOCK_COUNT
        self._floor_dbov = 0.0  # level of the first of those blocks
        self._min_dbov = 0.0  # recent minimum block level
        self._min_hold_count = 0  # blocks until that minimum expires

    def push(self, analysis: Analysis) -> Bools:
        """Return, per hop, whether the tracker is locked and the hop is at the floor level."""
        is_floor = np.zeros(len(analysis.level), bool)
        for index, level_dbov in enumerate(analysis.level.tolist()):
            self._block_dbov = max(self._block_dbov, level_dbov)
            if self._hop_index % 2 == 0:
                self._log_mel_sum += analysis.log_mel[index]
            self._hop_index += 1
            if self._hop_index == HOPS_PER_BLOCK:
                self._finish_block()
            is_floor[index] = (
                self._noise_block_count == FLOOR_BLOCK_COUNT
                and level_dbov - self._floor_dbov < LEVEL_TOLERANCE_DB[1]
            )
        return is_floor

    def _finish_block(self) -> None:
        if self._block_dbov < self._min_dbov or not self._min_hold_count:
            self._min_dbov, self._min_hold_count = self._block_dbov, MIN_LEVEL_HOLD_BLOCK_COUNT
        self._min_hold_count -= 1
        is_locked = self._noise_block_count == FLOOR_BLOCK_COUNT
        deviation_db = abs(self._block_dbov - self._floor_dbov)
        matches_floor = self._noise_block_count and deviation_db < LEVEL_TOLERANCE_DB[is_locked]
        exceeds_limit = not matches_floor and self._block_dbov >= MAX_FLOOR_DBOV
        if exceeds_limit or not self._is_noise_block(is_locked):
            self._noise_block_count = 0
        elif matches_floor:
            self._noise_block_count = min(self._noise_block_count + 1, FLOOR_BLOCK_COUNT)
        else:
            self._noise_block_count, self._floor_dbov = 1, self._block_dbov
        self._hop_index, self._block_dbov = 0, -math.inf
        self._log_mel_sum[:] = 0

    def _is_noise_block(self, is_locked: bool) -> bool:
        bands_db = self._log_mel_sum * (10 / math.log(10) / (HOPS_PER_BLOCK // 2))
        # The lowest two bands contain hum, so they are exempt from the peak test.
        neighbours_db = np.maximum(bands_db[:-2], np.append(bands_db[4:], [-math.inf] * 2))
        if (bands_db[2:] - neighbours_db >= MAX_PROMINENCE_DB[is_locked]).any():
            return False
        midrange_db = bands_db[self._midrange_bands]
        is_flat = not len(midrange_db) or np.ptp(midrange_db) < FLATNESS_TOLERANCE_DB[is_locked]
        return bool(is_flat or self._block_dbov - self._min_dbov < LEVEL_TOLERANCE_DB[is_locked])
