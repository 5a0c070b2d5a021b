"""Non-causal features, which require a complete clip."""

import numpy as np

from ..signals import Floats


def compute_centred_deltas(rows: Floats, width: int) -> Floats:
    """Return the regression slope over `width` frames on each side, with edge padding."""
    padded_rows = np.concatenate([rows[:1]] * width + [rows] + [rows[-1:]] * width)
    offsets = range(-width, width + 1)
    slopes = np.zeros_like(rows)
    for offset in offsets:
        slopes += offset * padded_rows[width + offset :][: len(rows)]
    return slopes / np.square(offsets).sum()
