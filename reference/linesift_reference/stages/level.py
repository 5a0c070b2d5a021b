"""The signal level of each hop, which is the input of the silence gate."""

import numpy as np

from ..signals import HOP, Floats

MIN_LEVEL_DBOV = -80.0  # near the resolution of the device's energy accumulator


def compute_level(hops: Floats) -> Floats:
    """Return the level of each hop in dBov, after DC removal."""
    deviations = hops - np.einsum("ij->i", hops)[:, None] / HOP
    power = np.einsum("ij,ij->i", deviations, deviations) / HOP
    return 10 * np.log10(np.maximum(power, 10 ** (MIN_LEVEL_DBOV / 10)))
