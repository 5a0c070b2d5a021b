"""Arithmetic in the log domain."""

import numpy as np

from ..signals import Floats


def log_sum_exp(values: Floats) -> Floats:
    """Return log(sum(exp(values))) over the last axis, without overflow."""
    maximum = values.max(axis=-1)
    return maximum + np.log(np.exp(values - maximum[..., None]).sum(axis=-1))
