"""Standardisation of features to zero mean and unit variance."""

import numpy as np

from ..signals import Floats

INPUT_LIMIT = 8.0  # standard deviations; Q12 in 16 bits on the device


def standardise_features(features: Floats, mean: Floats, scale: Floats) -> Floats:
    return np.clip((features - mean) / scale, -INPUT_LIMIT, INPUT_LIMIT)
