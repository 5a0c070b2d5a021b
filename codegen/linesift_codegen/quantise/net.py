"""The tables of the net method."""

import numpy as np

from linesift_reference.methods.net import CONTEXT_PREFIX, LAYERS, RISE_LIMIT
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.model.limits import MAX_BANDS, MAX_CLASSES, MAX_NET_UNITS
from linesift_reference.model.model import Model
from linesift_reference.model.outputs import OUTPUTS, count_output_rows, locate_outputs
from linesift_reference.stages.inputs import BLOCKS, get_hops_per_step

from .inputs import get_block_part, get_input_units, quantise_inputs, reads_harmonics
from .layers import (
    VALUE_UNIT,
    build_sigmoid_table,
    compute_output_error_bound,
    interleave_gates,
    quantise_layer,
)
from .schedule import build_context_schedule
from .schema import Struct, Table
from .standardise import quantise_standardise
from .tables import LN2, TILE_COLUMNS, TILE_ROWS, MethodTables, Probe, build_table, round_up

PARTS = (
    *map(get_block_part, BLOCKS),
    *("standardise", "harmonics", "inputs", "layers", "context", "net"),
)
_MAX_BANDS_FRONTEND = FrontEnd(bands=MAX_BANDS)
LIMITS = {
    "NET_INPUTS": round_up(
        sum(block.count_columns(_MAX_BANDS_FRONTEND) for block in BLOCKS.values()), TILE_COLUMNS
    ),
    "NET_OUTPUTS": round_up(
        count_output_rows(MAX_CLASSES - 1, dict.fromkeys(OUTPUTS, True)), TILE_ROWS
    ),
    **dict.fromkeys(("NET_DENSE", "NET_UNITS", "CONTEXT_DENSE", "CONTEXT_UNITS"), MAX_NET_UNITS),
    "NET_LONG_STEP": 1,
}


def quantise_method(model: Model) -> MethodTables:
    arrays, settings = model.arrays, model.settings
    hops_per_step = get_hops_per_step(model.features)
    block_fields, probes = quantise_inputs(model)
    standardise_fields, inputs_probe = quantise_standardise(
        arrays["input_mean"], arrays["input_scale"], get_input_units(model), TILE_COLUMNS
    )
    fields: dict[str, int | Table | Struct] = {
        "sigmoid": build_sigmoid_table(),
        "inputs": block_fields,
        "standardise": standardise_fields,
        "main": _quantise_path(model, ""),
    }
    output_rows = locate_outputs(len(model.trained_classes), settings)
    fields |= {f"{name}_row": rows.start for name, rows in output_rows.items()}
    capacities = {
        "NET_INPUTS": round_up(inputs_probe.width, TILE_COLUMNS),
        "NET_DENSE": settings["dense"],
        "NET_UNITS": settings["units"],
        "NET_OUTPUTS": round_up(len(arrays["output"]), TILE_ROWS),
        "NET_LONG_STEP": int(hops_per_step == 4),
    }
    max_input_error = VALUE_UNIT / 2 + inputs_probe.max_error
    probes += [
        Probe(
            "inputs",
            inputs_probe.width,
            VALUE_UNIT,
            max_error=max_input_error,
            max_rms_error=max_input_error / 2,
            hops_per_step=hops_per_step,
        )
    ]
    unused_parts = {get_block_part(name) for name in BLOCKS if name not in model.features}
    if not reads_harmonics(model):
        unused_parts.add("harmonics")

    if settings["context_units"]:
        schedule = build_context_schedule(
            capacities["NET_INPUTS"], capacities["NET_OUTPUTS"], settings
        )
        fields["context"] = _quantise_path(model, CONTEXT_PREFIX)
        fields["schedule"] = build_table("context path slice count of each hop", schedule)
        fields["pooling_shift"] = settings["pooling"].bit_length() - 1
        capacities["CONTEXT_DENSE"] = settings["context_dense"]
        capacities["CONTEXT_UNITS"] = settings["context_units"]
        probes += [
            Probe(
                "context",
                settings["context_units"],
                VALUE_UNIT,
                max_error=0.2,
                max_rms_error=0.015,
                hops_per_step=hops_per_step,
            )
        ]
    else:
        unused_parts.add("context")
    probes += [
        Probe(
            "hidden",
            settings["units"],
            2.0**-15,
            max_error=0.2,
            max_rms_error=0.015,
            hops_per_step=hops_per_step,
        )
    ]

    return MethodTables(
        fields,
        capacities,
        probes,
        _compute_logit_error_bound(model),
        needs_mfcc=hops_per_step == 4,
        unused_parts=unused_parts,
    )


def _quantise_path(model: Model, prefix: str) -> Struct:
    layers = {}
    for layer in LAYERS:
        weights = model.arrays[prefix + layer]
        bias = model.arrays.get(f"{prefix}{layer}_bias", np.zeros(len(weights)))
        if layer in ("projection", "recurrent"):
            weights, bias = interleave_gates(weights), interleave_gates(bias)
        elif layer == "output":
            logit_rows = slice(-len(model.arrays["output"]), None)  # from nats to base 2
            weights, bias = weights.copy(), bias.copy()
            weights[logit_rows] *= 1 / LN2
            bias[logit_rows] *= 1 / LN2
        layers[layer] = quantise_layer(prefix + layer, weights, bias)
    return layers


def _compute_logit_error_bound(model: Model) -> float:
    errors = compute_output_error_bound(model.arrays["output"])
    if model.settings["context_units"]:
        errors += compute_output_error_bound(
            model.arrays[f"{CONTEXT_PREFIX}output"][-len(errors) :]
        )
    for name, rows in locate_outputs(len(model.trained_classes), model.settings).items():
        if OUTPUTS[name].follows_level:  # between steps, logit = intercept + slope x level rise
            _, intercept_error, slope_error = errors[rows]
            errors[rows.stop - 1] = intercept_error + RISE_LIMIT * slope_error
    return float(errors.max())
