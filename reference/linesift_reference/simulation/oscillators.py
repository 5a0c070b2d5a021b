"""Additive synthesis on a varying fundamental."""

import numpy as np

from ..signals import RATE, Floats


def synthesise_harmonics(fundamental_hz: Floats, amplitudes: Floats) -> Floats:
    """`fundamental_hz` has a value for each sample. Harmonics above Nyquist are muted."""
    phase = (2 * np.pi * (np.cumsum(fundamental_hz, dtype=float) / RATE % 1)).astype(np.float32)
    wave = np.zeros_like(phase)
    for order, amplitude in enumerate(amplitudes.tolist(), 1):
        is_below_nyquist = fundamental_hz < RATE / 2 / order
        if not is_below_nyquist.any():
            break
        wave += amplitude * np.sin(order * phase) * is_below_nyquist
    return wave
