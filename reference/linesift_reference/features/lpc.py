"""Linear prediction with A(z) = 1 + a1 z^-1 + a2 z^-2 + ..., and features derived from it."""

from functools import partial
from itertools import accumulate

import numpy as np
from numpy.polynomial import chebyshev

from ..signals import RATE, Floats

LPC_ORDER = 10  # as in narrowband speech codecs
WHITE_NOISE_CORRECTION = 1e-9  # relative to the energy; keeps 1 / A stable for tones and silence
LAGUERRE_ITERATION_COUNT = 8


def compute_autocorrelation(frames: Floats, order: int) -> Floats:
    length = frames.shape[1]
    columns = [np.vecdot(frames[:, lag:], frames[:, : length - lag]) for lag in range(order + 1)]
    return np.column_stack(columns)


def solve_levinson(correlations: Floats) -> tuple[Floats, Floats]:
    """Return each row's coefficients of A, from a0 = 1 upwards, and its prediction error."""
    by_lag = np.ascontiguousarray(correlations.T)
    polynomials = np.zeros_like(by_lag)
    polynomials[0] = 1
    error = by_lag[0] * (1 + WHITE_NOISE_CORRECTION) + 1e-30
    for order in range(1, len(by_lag)):
        reflection = -(polynomials[:order] * by_lag[order:0:-1]).sum(axis=0) / error
        polynomials[1 : order + 1] += reflection * polynomials[order - 1 :: -1]
        error = error * (1 - np.square(reflection))
    return polynomials.T, error


def compute_lpc(frames: Floats, taper: Floats) -> Floats:
    return solve_levinson(compute_autocorrelation(frames * taper, LPC_ORDER))[0]


def compute_lpc_cepstra(polynomials: Floats, prediction_error: Floats) -> Floats:
    """Return c0 = ln(prediction_error), then the cepstrum of 1 / A up to the order of A."""
    cepstra = np.empty_like(polynomials)
    cepstra[:, 0] = np.log(prediction_error)
    for n in range(1, polynomials.shape[1]):
        convolution = (cepstra[:, 1:n] * polynomials[:, n - 1 : 0 : -1]) @ np.arange(1, n)
        cepstra[:, n] = -polynomials[:, n] - convolution / n
    return cepstra


def compute_lsf(polynomials: Floats) -> Floats:
    """Return the line spectral frequencies in Hz, ascending, of `polynomials` of even order.

    The sum and difference polynomials of A(z) have all their roots on the unit circle. After the
    trivial root at -1 or 1 is removed, each is a Chebyshev series in cos(w) of half the order.
    """
    half_order = polynomials.shape[1] // 2
    padded_polynomials = np.pad(polynomials, ((0, 0), (0, 1)))
    chebyshev_to_monomial = np.array(
        [
            np.pad(chebyshev.cheb2poly(np.eye(n + 1)[n]), (0, half_order - n))
            for n in range(half_order + 1)
        ]
    )
    cosines = []
    for sign in (1, -1):
        signs = float(-sign) ** np.arange(half_order + 1)
        line_polynomials = padded_polynomials + sign * padded_polynomials[:, ::-1]
        series = (line_polynomials[:, : half_order + 1] * signs).cumsum(axis=1) * signs
        series[:, -1] /= 2
        cosines += _find_real_roots(list((series[:, ::-1] @ chebyshev_to_monomial).T[::-1].copy()))
    return np.sort(np.arccos(np.clip(cosines, -1, 1)).T) * RATE / (2 * np.pi)


def _find_real_roots(coefficients: list[Floats]) -> list[Floats]:
    """Find the roots, all real and below 1, of polynomials given highest power first.

    From x = 1, Laguerre's method converges monotonically to the largest root, which is then
    removed by deflation.
    """
    roots = []
    for degree in range(len(coefficients) - 1, 0, -1):
        root = np.ones_like(coefficients[0])
        for _ in range(LAGUERRE_ITERATION_COUNT if degree > 2 else 1):  # exact up to degree 2
            value, slope, half_curvature = coefficients[0], 0.0 * root, 0.0 * root
            for coefficient in coefficients[1:]:
                half_curvature, slope = half_curvature * root + slope, slope * root + value
                value = value * root + coefficient
            discriminant = (degree - 1) * (
                (degree - 1) * slope**2 - 2 * degree * value * half_curvature
            )
            root = root - degree * value / (slope + np.sqrt(np.maximum(discriminant, 0)))
        roots.append(root)
        coefficients = list(accumulate(coefficients[:-1], partial(_apply_horner_step, root)))
    return roots


def _apply_horner_step(root: Floats, accumulator: Floats, coefficient: Floats) -> Floats:
    return accumulator * root + coefficient
