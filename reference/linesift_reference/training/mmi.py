"""Discriminative training of Gaussian mixtures by maximum mutual information (MMI).

Expectation-maximisation (EM) fits each class independently, so overlapping classes are confused:
the chant in song attracts speech frames. MMI optimises the decision boundaries instead.
"""

from collections.abc import Mapping, Sequence
from copy import replace

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import log_softmax, softmax

from ..methods.gmm import compute_polynomials
from ..model.parameters import Parameters
from ..signals import Floats, Ints
from ..stages.standardise import INPUT_LIMIT

MAX_ITERATION_COUNT = 40
PRIOR_PRECISION = 10.0  # of a Gaussian prior centred on the EM fit; regularises a small corpus
WINDOWS_PER_CHUNK = 2048

type Mixtures = Mapping[str, Floats]  # weights, means and variances, as in a gmm model


def refine_mixtures(
    initial_model: Parameters, class_windows: Sequence[Floats], variance_floor: float
) -> Mixtures:
    """Maximise the class-balanced log posterior of the true class of each window.

    `class_windows` holds, per class, windows x frames x standardised inputs.
    """
    objective = Objective(initial_model, class_windows)
    means, variances = initial_model.arrays["means"], initial_model.arrays["variances"]
    deviations = np.sqrt(variances)
    infinities = np.full(means.shape, np.inf)
    # Any mixture within these bounds is representable in fixed point.
    min_log_variance_offsets = np.log(variance_floor / variances)
    lower_bounds = np.dstack(
        [-infinities[..., 0], (-INPUT_LIMIT - means) / deviations, min_log_variance_offsets]
    )
    upper_bounds = np.dstack([infinities[..., 0], (INPUT_LIMIT - means) / deviations, infinities])
    result = minimize(
        objective,
        np.zeros(lower_bounds.size),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lower_bounds.ravel(), upper_bounds.ravel()),
        options={"maxiter": MAX_ITERATION_COUNT},
    )
    return objective.apply_offsets(result.x)


class Objective:
    """The loss (cross-entropy of the window classes plus the prior) and its gradient.

    The argument holds each Gaussian's offsets from `initial_model`: of the log weight, of the
    means in standard deviations, and of the log variances.
    """

    def __init__(self, initial_model: Parameters, class_windows: Sequence[Floats]) -> None:
        self._initial_model = initial_model
        self._deviations = np.sqrt(initial_model.arrays["variances"])
        inputs = np.vstack(class_windows)
        window_counts = np.array([len(windows) for windows in class_windows])
        monomials = [np.ones_like(inputs[..., 0]), inputs, np.square(inputs)]
        self._monomials = np.dstack(monomials).astype(np.float32)
        self._labels = np.repeat(np.arange(len(window_counts)), window_counts)
        self._class_weights = (window_counts.mean() / window_counts).astype(np.float32)

    def apply_offsets(self, offsets: Floats) -> Mixtures:
        arrays = self._initial_model.arrays
        weight_offsets, mean_offsets, variance_offsets = _split_terms(
            offsets.reshape(*arrays["weights"].shape, -1)
        )
        return {
            "weights": softmax(np.log(arrays["weights"]) + weight_offsets[..., 0], axis=1),
            "means": arrays["means"] + self._deviations * mean_offsets,
            "variances": arrays["variances"] * np.exp(variance_offsets),
        }

    def __call__(self, offsets: Floats) -> tuple[float, Floats]:
        mixtures = self.apply_offsets(offsets)
        polynomials = compute_polynomials(replace(self._initial_model, arrays=mixtures))
        coefficients = np.dstack(polynomials).astype(np.float32)
        loss, moments = PRIOR_PRECISION * float(offsets @ offsets) / 2, np.zeros(coefficients.shape)
        for start in range(0, len(self._labels), WINDOWS_PER_CHUNK):
            chunk = slice(start, start + WINDOWS_PER_CHUNK)
            chunk_loss, chunk_moments = self._compute_cross_entropy(
                coefficients, self._monomials[chunk], self._labels[chunk]
            )
            loss, moments = loss + chunk_loss, moments + chunk_moments
        counts, sums, squares = _split_terms(moments)
        means, variances = mixtures["means"], mixtures["variances"]
        gradient = [
            counts - mixtures["weights"][..., None] * counts.sum(axis=1, keepdims=True),
            (sums - counts * means) / variances * self._deviations,
            ((squares - 2 * means * sums + counts * np.square(means)) / variances - counts) / 2,
        ]
        return loss, np.dstack(gradient).ravel() + PRIOR_PRECISION * offsets

    def _compute_cross_entropy(
        self, coefficients: Floats, monomials: Floats, labels: Ints
    ) -> tuple[float, Floats]:
        """Return the loss, and its gradient with respect to `coefficients`: the weighted moments
        of each Gaussian."""
        window_count, frame_count, term_count = monomials.shape
        monomials = monomials.reshape(-1, term_count)
        log_densities = coefficients @ monomials.T  # classes x Gaussians x frames
        maxima = log_densities.max(axis=1)
        densities = np.exp(np.maximum(log_densities - maxima[:, None], -30))  # denormals are slow
        density_sums = densities.sum(axis=1)
        logits = (maxima + np.log(density_sums)).reshape(-1, window_count, frame_count).mean(axis=2)
        log_posteriors, weights = log_softmax(logits, axis=0), self._class_weights[labels]
        one_hot = np.arange(len(logits))[:, None] == labels
        window_errors = weights * (np.exp(log_posteriors) - one_hot) / frame_count
        frame_errors = np.repeat(window_errors, frame_count, axis=1)
        loss = -np.sum(weights * log_posteriors, where=one_hot, dtype=float)
        return float(loss), (densities * (frame_errors / density_sums)[:, None]) @ monomials


def _split_terms(rows: Floats) -> list[Floats]:
    """Split the last axis, of length 1 + 2n, into blocks of 1, n and n columns."""
    return np.split(rows, [1, rows.shape[-1] // 2 + 1], axis=-1)
