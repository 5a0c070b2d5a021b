"""The tables of the psigma method."""

import math

from linesift_reference.methods.psigma import compute_logit_coefficients
from linesift_reference.model.limits import MAX_DELTA_WIDTH, MAX_PSIGMA_LENGTH
from linesift_reference.model.model import Model

from .deltas import quantise_deltas
from .schema import Struct
from .tables import LN2, LOG_UNIT, MethodTables, Probe, build_table, require_bound, to_fixed

PARTS = ("deltas", "psigma")
LIMITS = {"DELTA_WIDTH": MAX_DELTA_WIDTH, "PSIGMA_LENGTH": MAX_PSIGMA_LENGTH}


def quantise_method(model: Model) -> MethodTables:
    window_length = model.settings["length"]
    slopes, offsets = compute_logit_coefficients(model)
    to_fixed(
        "thresholds (log2)", [math.log2(threshold) for threshold in model.arrays["thresholds"]], 10
    )
    require_bound("thresholds", abs(offsets) / LOG_UNIT + slopes * 2.0**15, 29)
    delta_fields, deltas_probe = quantise_deltas(model.frontend)
    fields: Struct = {
        "slopes": build_table("logit slope of each class in log P", slopes),
        "offsets": build_table(
            "cumulative log2 of the P-sigma thresholds", offsets / LN2, 10, "int32_t"
        ),
        "deltas": delta_fields,
        "c1_index": int(model.frontend.c0),
        "window_length": window_length,
        "length_reciprocal": int(to_fixed("length", 1 / window_length, 15)),
        "log_length": int(to_fixed("length", math.log2(window_length), 10)),
    }
    psigma_probe = Probe(
        "psigma",
        1,
        LOG_UNIT,
        max_error=0.05,
        max_rms_error=0.015,
        precision_floor=lambda energy: -7.0,
    )
    return MethodTables(
        fields,
        {"DELTA_WIDTH": model.frontend.delta_width, "PSIGMA_LENGTH": window_length},
        [deltas_probe, psigma_probe],
    )
