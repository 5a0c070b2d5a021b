"""One diagonal-covariance Gaussian mixture per class, with a moving average of log-likelihoods.

Settings: `gaussians` per class; `average`, the window in frames; and `normalise`, which subtracts
a running mean from the inputs.
"""

import numpy as np

from ..errors import require_boolean, require_in_range
from ..features.stream import FeatureStream, count_feature_columns
from ..model.limits import MAX_AVERAGE, MAX_GAUSSIANS
from ..model.parameters import Parameters
from ..signals import Floats
from ..stages.analysis import Analysis
from ..stages.history import History, LeakyMean
from ..stages.logarithm import log_sum_exp
from ..stages.standardise import INPUT_LIMIT, standardise_features
from ..stages.tap import Tap

CHANNEL_MEAN_FRAME_COUNT = 256  # time constant of the running mean
LOG_LIKELIHOOD_LIMIT = 2048.0  # keeps the device's moving sum in 32 bits


def check_model(model: Parameters) -> None:
    require_in_range("gaussians", model.settings["gaussians"], 1, MAX_GAUSSIANS)
    require_in_range("average", model.settings["average"], 1, MAX_AVERAGE)
    require_boolean("normalise", model.settings["normalise"])
    mixture_shape = (len(model.trained_classes), model.settings["gaussians"])
    input_count = count_feature_columns(model.features, model.frontend)
    model.require_shapes(
        input_mean=(input_count,),
        input_scale=(input_count,),
        weights=mixture_shape,
        means=(*mixture_shape, input_count),
        variances=(*mixture_shape, input_count),
    )
    model.require_positive_arrays("input_scale", "weights", "variances")


def compute_polynomials(model: Parameters) -> tuple[Floats, Floats, Floats]:
    """Express each weighted Gaussian's log density as constant + linear . x + quadratic . x^2."""
    weights, means, variances = (
        model.arrays[name].astype(float) for name in ("weights", "means", "variances")
    )
    constant = -0.5 * (np.square(means) / variances + np.log(2 * np.pi * variances)).sum(axis=-1)
    return np.log(weights) + constant, means / variances, -0.5 / variances


def compute_log_likelihood(
    inputs: Floats, constant: Floats, linear: Floats, quadratic: Floats
) -> Floats:
    """Return frames x classes of log-likelihoods, from the terms of `compute_polynomials`."""
    log_densities = constant + np.tensordot(inputs, linear, (1, 2))
    log_densities += np.tensordot(np.square(inputs), quadratic, (1, 2))
    return np.clip(log_sum_exp(log_densities), -LOG_LIKELIHOOD_LIMIT, LOG_LIKELIHOOD_LIMIT)


class Scorer:
    def __init__(self, model: Parameters) -> None:
        self._mean, self._scale = model.arrays["input_mean"], model.arrays["input_scale"]
        self._polynomials = compute_polynomials(model)
        self._features = FeatureStream(model.features, model.frontend)
        self._channel_mean = (
            LeakyMean(CHANNEL_MEAN_FRAME_COUNT) if model.settings["normalise"] else None
        )
        self._history = History(model.settings["average"] - 1)

    def push(self, analysis: Analysis, tap: Tap) -> Floats:
        inputs = standardise_features(self._features.push(analysis, tap), self._mean, self._scale)
        if self._channel_mean:
            inputs = np.clip(inputs - self._channel_mean.push(inputs), -INPUT_LIMIT, INPUT_LIMIT)
        log_likelihoods = compute_log_likelihood(tap("inputs", inputs), *self._polynomials)
        return self._history.push_windows(tap("log_likelihood", log_likelihoods)).mean(axis=-1)
