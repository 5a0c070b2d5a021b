"""The tables of the gmm method."""

import math

import numpy as np

from linesift_reference.errors import require
from linesift_reference.methods.gmm import compute_polynomials
from linesift_reference.model.limits import MAX_AVERAGE, MAX_CEPSTRA, MAX_DELTA_WIDTH, MAX_GAUSSIANS
from linesift_reference.model.model import Model
from linesift_reference.stages.standardise import INPUT_LIMIT

from .deltas import DELTA_UNIT, quantise_deltas
from .frontend import MFCC_UNIT
from .schema import Struct, Table
from .standardise import INPUT_UNIT, quantise_standardise
from .tables import (
    LN2,
    LOG_UNIT,
    FixedPointUnsupportedError,
    MethodTables,
    Probe,
    build_table,
    require_bound,
    to_fixed,
    to_tiled,
)

PARTS = ("deltas", "standardise", "gmm")
LIMITS = {
    "DELTA_WIDTH": MAX_DELTA_WIDTH,
    "GMM_INPUTS": 2 * MAX_CEPSTRA,
    "GAUSSIANS": MAX_GAUSSIANS,
    "AVERAGE": MAX_AVERAGE,
}
SQUARE_UNIT = 2.0**-8
MIN_SHIFT = 3  # reduces a 32-bit sum to within 2^28


def quantise_method(model: Model) -> MethodTables:
    if model.features not in (("mfcc",), ("delta",), ("mfcc", "delta")):
        raise FixedPointUnsupportedError(
            f"features={','.join(model.features)} has no C form: fixed-point gmm supports "
            "features=mfcc, features=delta or features=mfcc,delta"
        )
    frontend, average_length = model.frontend, model.settings["average"]
    mfcc_count = frontend.cepstra * ("mfcc" in model.features)
    delta_count = frontend.coefficient_count * ("delta" in model.features)
    standardise_fields, inputs_probe = quantise_standardise(
        model.arrays["input_mean"],
        model.arrays["input_scale"],
        np.repeat([MFCC_UNIT, DELTA_UNIT], [mfcc_count, delta_count]),
    )
    mixture_fields, likelihood_probe = _quantise_mixtures(model)
    delta_fields, deltas_probe = quantise_deltas(frontend)
    average_shift = math.ceil(math.log2(average_length))
    fields: Struct = {
        **mixture_fields,
        "standardise": standardise_fields,
        "deltas": delta_fields,
        "mfcc_count": mfcc_count,
        "gaussian_count": model.settings["gaussians"],
        "subtract_mean": int(model.settings["normalise"]),
        "average_length": average_length,
        "average_scale": int(to_fixed("average", 1 / average_length, 14 + average_shift)),
        "average_shift": average_shift,
    }
    capacities = {
        "DELTA_WIDTH": frontend.delta_width,
        "GMM_INPUTS": mfcc_count + delta_count,
        "GAUSSIANS": model.settings["gaussians"],
        "AVERAGE": average_length,
    }
    probes = [deltas_probe] if delta_count else []
    return MethodTables(fields, capacities, [*probes, inputs_probe, likelihood_probe])


def _quantise_mixtures(model: Model) -> tuple[Struct, Probe]:
    constants, linear, quadratic = compute_polynomials(model)
    input_count = linear.shape[-1]
    units = np.repeat([INPUT_UNIT, SQUARE_UNIT], input_count)
    max_terms = np.repeat([INPUT_LIMIT, INPUT_LIMIT**2], input_count) / units
    # Coefficients in LSBs of the log density per LSB of each term.
    gains = np.concatenate([linear, quadratic], axis=-1) * units / LOG_UNIT

    # Each row gets the most fraction bits for which no input can overflow its sum.
    max_scales = np.minimum(
        0.99 * 2.0**31 / (np.abs(gains) @ max_terms), 32767 / np.abs(gains).max(axis=-1)
    )
    shifts = np.minimum(np.floor(np.log2(max_scales)), 24)
    require(
        shifts.min() >= MIN_SHIFT,
        "means and variances do not fit fixed point: a polynomial coefficient could overflow "
        f"(minimum variance {model.arrays['variances'].min():.3g}, "
        f"maximum |mean| {np.abs(model.arrays['means']).max():.3g})",
    )
    weights = to_fixed("means and variances", gains * 2.0 ** shifts[..., None])
    require_bound("means and variances", np.abs(weights.astype(float)) @ max_terms, 31)
    require_bound("means and weights", np.abs(constants) / LOG_UNIT, 28)

    rounding_errors = np.abs(weights / 2.0 ** shifts[..., None] - gains) @ max_terms
    square_errors = np.abs(gains[..., input_count:]).sum(axis=-1) / 2
    max_error = (rounding_errors + square_errors).max() * LOG_UNIT + 0.01
    fields: Struct = {
        "polynomials": Table(
            np.concatenate([to_tiled(mixture) for mixture in weights]),
            "Gaussians: coefficients of x in Q(shift - 2) and of x^2 in Q(shift + 2), tiled",
        ),
        "shifts": build_table("each Gaussian's shift", shifts),
        "constants": build_table(
            "each Gaussian's log density at 0", constants / LN2, 10, "int32_t"
        ),
    }
    return fields, Probe(
        "log_likelihood", len(weights), LOG_UNIT, max_error=max_error, max_rms_error=max_error / 4
    )
