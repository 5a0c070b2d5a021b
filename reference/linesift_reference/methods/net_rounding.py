"""The scale of a net's 8-bit weights, which training and the quantiser share."""

from types import ModuleType

from ..model.outputs import Array

MAX_WEIGHT = 127
MAX_ROW_SUM = 4000  # of a row's |weights|, so that the device's accumulator stays within 2^23
MIN_ROW_SCALE = 1e-30


def compute_row_scales(xp: ModuleType, weights: Array) -> Array:
    """The value of one integer step in each row. `xp` is NumPy or JAX's equivalent."""
    magnitudes = xp.abs(weights)
    scales = xp.maximum(magnitudes.max(axis=1) / MAX_WEIGHT, magnitudes.sum(axis=1) / MAX_ROW_SUM)
    return xp.maximum(scales, MIN_ROW_SCALE)
