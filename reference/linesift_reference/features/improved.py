"""Improved MFCC: each coefficient is weighted by a Gaussian of its deviation from the clip mean."""

import numpy as np

from ..signals import Floats
from .trailing import TrailingWindow

MIN_VARIANCE = 1e-9  # a smaller variance is rounding error


def compute_gaussian_weights(deviations: Floats, variances: Floats) -> Floats:
    """Return exp(-deviation^2 / (2 variance)), or 1 for a constant coefficient."""
    return np.exp(
        np.square(deviations) * (-0.5 / np.where(variances > MIN_VARIANCE, variances, np.inf))
    )


def compute_improved_mfcc(clips: Floats) -> Floats:
    """Weight `clips`, of shape ... x frames x coefficients, by the statistics of each clip."""
    deviations = clips - clips.mean(axis=-2, keepdims=True)
    variances = np.square(deviations).mean(axis=-2, keepdims=True)
    return clips * compute_gaussian_weights(deviations, variances)


class ImprovedMfcc:
    """Streaming form, which takes the statistics from the last `frame_count` frames."""

    def __init__(self, frame_count: int) -> None:
        self._window = TrailingWindow(frame_count)

    def push(self, cepstra: Floats) -> Floats:
        moments = self._window.compute_mean(np.hstack([cepstra, np.square(cepstra)]))
        means, mean_squares = np.hsplit(moments, 2)
        return cepstra * compute_gaussian_weights(cepstra - means, mean_squares - np.square(means))
