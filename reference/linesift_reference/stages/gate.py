"""The silence gate: opens on the first hop with signal, and closes after a pause."""

import numpy as np

from ..signals import Bools
from .noise_floor import FLOOR_BLOCK_COUNT, HOPS_PER_BLOCK


class Gate:
    def __init__(self, max_quiet_count: int) -> None:
        self._max_quiet_count = max_quiet_count  # consecutive quiet hops before the gate closes
        self._is_open = False
        self._quiet_count = 0
        self._last_signal_was_noise = False

    def push(
        self, signal_mask: Bools, floor_mask: Bools, noise_mask: Bools
    ) -> tuple[Bools, list[int]]:
        """Return, per hop, whether the gate is open and the count of consecutive quiet hops.

        `signal_mask` marks hops at or above the silence level. Hops in `floor_mask` count as
        quiet, as do the preceding hops over which the noise floor was detected.

        `noise_mask` marks hops that a model with a voice output classifies as noise. A quiet noise
        hop closes the gate immediately, unless the last hop with signal was also noise: otherwise
        noise near the silence level would toggle the gate.
        """
        gate_states, quiet_counts = [], []
        masks = np.column_stack([signal_mask, floor_mask, noise_mask])
        for has_signal, is_floor, is_noise in masks.tolist():
            if has_signal and not is_floor:
                self._is_open, self._quiet_count, self._last_signal_was_noise = True, 0, is_noise
            else:
                floor_hop_count = HOPS_PER_BLOCK * FLOOR_BLOCK_COUNT * is_floor
                self._quiet_count = max(self._quiet_count + 1, floor_hop_count)
                if self._quiet_count > self._max_quiet_count or (
                    is_noise and not self._last_signal_was_noise
                ):
                    self._is_open = False
            gate_states.append(self._is_open)
            quiet_counts.append(self._quiet_count)
        return np.array(gate_states), quiet_counts
