"""Buffering of sample blocks of any length, and of gaps between them, into complete hops."""

import numpy as np

from ..signals import HOP, Floats


class HopBuffer:
    """With `hold`, lost samples repeat the last sample, so that a gap in audio with a DC offset
    causes no discontinuity. Otherwise they are zeros."""

    def __init__(self, hold: bool) -> None:
        self._hold = hold
        self._pending_samples: Floats = np.zeros(0)
        self._previous_sample: float | None = None  # precedes the pending samples

    def push(self, samples: Floats) -> Floats:
        """Append one or more `samples`, and return one row per completed hop."""
        if self._previous_sample is None:
            self._previous_sample = float(samples[0])
            self._pending_samples = self._make_padding(len(self), self._previous_sample)
        buffer = np.append(self._pending_samples, samples) if len(self) else samples
        usable_count = len(buffer) // HOP * HOP
        self._pending_samples = buffer[usable_count:].copy()
        if usable_count:
            self._previous_sample = float(buffer[usable_count - 1])
        return buffer[:usable_count].reshape(-1, HOP)

    def skip(self, sample_count: int) -> int:
        """Advance by `sample_count` lost samples. Return the number of hops discarded."""
        hop_count, pending_count = divmod(len(self) + sample_count, HOP)
        prefix = self._pending_samples[: 0 if hop_count else None]
        last_sample = float(prefix[-1]) if len(prefix) else self._previous_sample or 0.0
        padding = self._make_padding(pending_count - len(prefix), last_sample)
        self._pending_samples = np.append(prefix, padding)
        return hop_count

    def __len__(self) -> int:
        """The number of samples in the incomplete hop."""
        return len(self._pending_samples)

    def _make_padding(self, sample_count: int, last_sample: float) -> Floats:
        return np.full(sample_count, last_sample if self._hold else 0.0)
