"""The tables of the dtw method."""

import math

import numpy as np

from linesift_reference.model.limits import MAX_DTW_BAND, MAX_DTW_STEPS, MAX_TEMPLATES
from linesift_reference.model.model import Model

from .schema import Struct, Table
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

PARTS = ("dtw",)
LIMITS = {"DTW_STEPS": MAX_DTW_STEPS, "DTW_BAND": MAX_DTW_BAND, "TEMPLATES": MAX_TEMPLATES}
MAX_CLIP_VALUE = 1 << 12  # Q6
COST_SHIFT = 5


def quantise_method(model: Model) -> MethodTables:
    settings, step_count = model.settings, model.settings["steps"]
    if model.features not in (("improved_mfcc",), ("mfcc",)):
        raise FixedPointUnsupportedError(
            f"features={','.join(model.features)} has no C form: fixed-point dtw supports "
            "features=improved_mfcc or features=mfcc"
        )
    scales = model.arrays["scales"]
    if not settings["normalise"] or (scales != 1).any():
        raise FixedPointUnsupportedError(
            f"dtw with normalise={settings['normalise']} and scales from {scales.min():.3g} to "
            f"{scales.max():.3g} has no C form: it requires normalise=True and scales of 1"
        )

    templates_by_step = np.vstack(list(model.arrays["templates"])).transpose(1, 0, 2)
    templates = to_fixed("templates", templates_by_step, 6)
    max_cell_costs = np.square(np.abs(templates.astype(float)) + MAX_CLIP_VALUE).sum(axis=2)
    require_bound(
        "templates",
        [max_cell_costs.max() + 16, step_count * (max_cell_costs.max() / 2**COST_SHIFT + 1)],
        31,
    )
    template_count = templates.shape[1]
    fields: Struct = {
        "templates": Table(
            np.concatenate([to_tiled(step) for step in templates]),
            "templates, one matrix per step, Q6, tiled",
        ),
        "energies": build_table(
            "each template step's sum of squares", np.square(templates / 64).sum(2), 12, "int32_t"
        ),
        "template_count": template_count,
        "templates_per_class": settings["templates"],
        "step_count": step_count,
        "band_radius": settings["band"],
        "uses_improved_mfcc": int(model.features == ("improved_mfcc",)),
        "step_count_reciprocal": int(to_fixed("steps", 1 / step_count, 18)),
        # A squared deviation of 2 x 32 ln 2 variances gets the weight 2^-32.
        "log_width_offset": int(to_fixed("steps", math.log2(64 * LN2 / step_count), 10)),
        "sharpness": int(to_fixed("sharpness", settings["sharpness"], 8)),
    }
    return MethodTables(
        fields,
        {"DTW_STEPS": step_count, "DTW_BAND": settings["band"], "TEMPLATES": template_count},
        [Probe("distances", template_count, LOG_UNIT, max_error=0.03, max_rms_error=0.008)],
    )
