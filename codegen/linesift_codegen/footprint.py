"""Estimates a model's flash, state and instruction count on a Cortex-M4 without compiling.

The constants are fitted to GCC 12 at -O2, as measured by `linesift hil`. A test checks that each
estimate is within 10% of the emulator's measurement.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from linesift_reference.model.model import Model
from linesift_reference.stages.inputs import BLOCKS, get_hops_per_step

from .quantise import quantise_model
from .quantise.inputs import HARMONIC_BLOCKS, reads_harmonics
from .quantise.schedule import estimate_path_cost
from .quantise.tables import TILE_COLUMNS, TILE_ROWS, round_up


class Footprint(NamedTuple):
    flash_bytes: int
    state_bytes: int
    m4_instructions: int  # mean per hop
    m4_instructions_no_mfcc: int


class _Cost(NamedTuple):
    code_bytes: float
    state_bytes: float
    instructions: float  # mean per hop


def estimate_footprint(model: Model) -> Footprint:
    """Sum the costs of the stages that `model` uses, each total rounded to a multiple of 10."""
    quantised, frontend = quantise_model(model), model.frontend
    has_preemphasis = frontend.preemphasis > 0
    spectrum_instructions = 5030 + 20 * frontend.bands + 6930 * has_preemphasis
    spectrum = _Cost(3900 + 300 * has_preemphasis, 2 * frontend.bands, spectrum_instructions)
    dct_instructions = _estimate_matrix_instructions(frontend.cepstra, frontend.bands)
    mfcc = _Cost(
        300, 2 * frontend.coefficient_count, 30 + dct_instructions + 8 * frontend.coefficient_count
    )
    stream = _Cost(2050, 723 + 10 * len(model.classes), 440)
    voice = _Cost(1750, 16 + 8 * len(model.classes), 170 + 20 * len(model.classes))
    noise_floor = _Cost(550, 12 + 4 * frontend.bands, 70)
    costs = [stream, spectrum, mfcc, *_COST_ESTIMATORS[model.method](model)]
    costs += [voice] * model.has_voice + [noise_floor] * model.follow_noise_floor

    code_bytes, state_bytes, instruction_count = np.sum(costs, axis=0)
    optional_mfcc_instructions = (
        0 if quantised.fields["needs_mfcc"] else spectrum_instructions / 2 + mfcc.instructions
    )
    totals = (
        code_bytes + quantised.table_bytes,
        state_bytes,
        instruction_count,
        instruction_count - optional_mfcc_instructions,
    )
    return Footprint(*(10 * round(total / 10) for total in totals))


def _estimate_matrix_instructions(row_count: int, column_count: int) -> float:
    """Instruction count of a matrix-vector product with 16-bit weights."""
    return round_up(row_count, TILE_ROWS) * (0.9 * round_up(column_count, TILE_COLUMNS) + 3)


def _estimate_softmax_cost(model: Model, hops_per_step: int = 1) -> _Cost:
    """Cost per hop of a softmax that runs once every `hops_per_step` hops."""
    return _Cost(0, 0, 33 * len(model.classes) / hops_per_step)


def _estimate_deltas_cost(model: Model) -> _Cost:
    coefficient_count = model.frontend.coefficient_count
    return _Cost(
        150, coefficient_count * (12 + 4 * model.frontend.delta_width), 25 + 19 * coefficient_count
    )


def _estimate_psigma_costs(model: Model) -> list[_Cost]:
    window_length, coefficient_count = model.settings["length"], model.frontend.coefficient_count
    instruction_count = (
        190 + 11.3 * window_length + 13 * coefficient_count + 8 * len(model.trained_classes)
    )
    return [
        _Cost(600, 12 + 8 * window_length + 4 * coefficient_count, instruction_count),
        _estimate_deltas_cost(model),
        _estimate_softmax_cost(model),
    ]


def _estimate_gmm_costs(model: Model) -> list[_Cost]:
    class_count, gaussian_count, input_count = model.arrays["means"].shape
    mixture_instructions = (
        76 + _estimate_matrix_instructions(gaussian_count, 2 * input_count) + 23 * gaussian_count
    )
    instruction_count = class_count * mixture_instructions + input_count * (
        21 + 12 * model.settings["normalise"]
    )
    state_bytes = 8 * input_count + 4 * class_count * (model.settings["average"] + 1)
    deltas = _estimate_deltas_cost(model)
    if "delta" not in model.features:
        deltas = deltas._replace(instructions=0)
    return [_Cost(870, state_bytes, instruction_count), deltas, _estimate_softmax_cost(model)]


def _estimate_dtw_costs(model: Model) -> list[_Cost]:
    class_count, templates_per_class, step_count, feature_count = model.arrays["templates"].shape
    template_count, band_radius = class_count * templates_per_class, model.settings["band"]
    stride = step_count // 8 + 1  # between consecutive clips, in steps of 8 hops
    cell_count = sum(
        min(step + band_radius, step_count - 1) - max(step - band_radius, 0) + 1
        for step in range(step_count)
    )
    clip_instructions = cell_count * (
        45 + _estimate_matrix_instructions(template_count, feature_count) + 17.5 * template_count
    )
    clip_instructions += (
        step_count * feature_count * (30 + 30 * (model.features == ("improved_mfcc",)))
    )
    state_bytes = 2 * feature_count * (5 + step_count + stride) + template_count * (
        14 + 8 * band_radius
    )
    return [
        _Cost(1400, state_bytes, clip_instructions / (8 * stride)),
        _estimate_softmax_cost(model, 8 * stride),
    ]


def _estimate_net_costs(model: Model) -> list[_Cost]:
    settings, hops_per_step = model.settings, get_hops_per_step(model.features)
    capacities = quantise_model(model).capacities
    input_count, output_count = capacities["NET_INPUTS"], capacities["NET_OUTPUTS"]
    dense_size, unit_count = settings["dense"], settings["units"]
    main_path_instructions = 7 * input_count + estimate_path_cost(
        input_count, dense_size, unit_count, output_count
    )
    costs = [
        _Cost(
            1450,
            20 + 4 * input_count + unit_count * (4 + 12 * capacities["NET_LONG_STEP"]),
            50 + main_path_instructions / hops_per_step,
        ),
        _estimate_softmax_cost(model, hops_per_step),
    ]

    for name in model.features:
        column_count = BLOCKS[name].count_columns(model.frontend)
        state_bytes = 0 if name in HARMONIC_BLOCKS else 6 * column_count
        costs.append(_Cost(180, state_bytes, 20 + 6 * column_count if hops_per_step == 2 else 110))
    if reads_harmonics(model):
        costs.append(_Cost(1250, 812, 1650))
    if settings["context_units"]:
        context_sizes = (
            input_count,
            settings["context_dense"],
            settings["context_units"],
            dense_size + output_count,
        )
        instruction_count = 1.2 * input_count + estimate_path_cost(*context_sizes) / (
            hops_per_step * settings["pooling"]
        )
        costs.append(_Cost(600, float(np.dot(context_sizes, (4, 2, 4, 4))), instruction_count))
    return costs


_COST_ESTIMATORS: dict[str, Callable[[Model], list[_Cost]]] = {
    "net": _estimate_net_costs,
    "gmm": _estimate_gmm_costs,
    "psigma": _estimate_psigma_costs,
    "dtw": _estimate_dtw_costs,
}
