"""A two-rate recurrent network.

The main path (dense layer, GRU, linear output) steps every 20 or 40 ms, as set by its input
blocks. The context path has the same structure, and steps on the mean input of `pooling` steps.
Its output is added to the pre-activations of the main dense layer and to the main outputs.

Settings: `dense` and `units` are the layer sizes of the main path; `context_dense`,
`context_units` and `pooling` describe the context path, and are 0 without one; each name in
`model/outputs.py` enables that output.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from ..errors import OptionError, require, require_boolean, require_in_range
from ..model.limits import MAX_NET_UNITS
from ..model.outputs import MUSIC_PRESENCE, OUTPUTS, VOICE, Array, count_output_rows, locate_outputs
from ..model.parameters import Parameters
from ..signals import Floats
from ..stages.analysis import Analysis
from ..stages.history import History
from ..stages.inputs import Inputs, count_inputs, get_hops_per_step
from ..stages.standardise import standardise_features
from ..stages.steps import Downsampler
from ..stages.tap import Tap

DENSE_LIMIT = 8.0  # keeps the device's accumulators in 24 bits
LAYER_MULTIPLE = 8
LAYERS = ("dense", "projection", "recurrent", "output")  # outputs x inputs; each has a NAME_bias
CONTEXT_PREFIX = "context_"  # of the context path's layer and setting names
CONTEXT_OUTPUT = "context_output"  # has no bias: it is added to layers that have one
POOLING_SIZES = (4, 8)
CONTEXT_LAG = 4  # latency in steps, over which the device distributes the context computation
RISE_UNIT_DB = 10 * float(np.log10(2))  # a factor of 2 in power
RISE_LIMIT = 8.0  # in units of RISE_UNIT_DB
REPLAY_CLUSTER_COUNT = 32  # per class, in the replay model; only fine-tuning reads it

type Weights = Mapping[str, Array]
type Shapes = dict[str, tuple[int, ...]]


def compute_layer_shapes(input_count: int, class_count: int, settings: Mapping[str, Any]) -> Shapes:
    """Return the shape of each weight and bias array by name.

    The rows of `projection` and `recurrent` are ordered reset gate, update gate, candidate. The
    rows of `context_output` feed the dense layer, then the outputs.
    """
    output_count = count_output_rows(class_count, settings)
    shapes = _compute_path_shapes("", input_count, output_count, settings)
    if settings["context_units"] != 0:
        pooling = settings["pooling"]
        require_in_range("pooling", pooling, min(POOLING_SIZES), max(POOLING_SIZES))
        require(
            pooling in POOLING_SIZES, f"pooling must be 4 or 8 steps, not {pooling}", OptionError
        )
        shapes |= _compute_path_shapes(
            CONTEXT_PREFIX, input_count, settings["dense"] + output_count, settings
        )
    return shapes | {
        f"{name}_bias": shape[:1] for name, shape in shapes.items() if name != CONTEXT_OUTPUT
    }


def _compute_path_shapes(
    prefix: str, input_count: int, output_count: int, settings: Mapping[str, Any]
) -> Shapes:
    for name in (f"{prefix}dense", f"{prefix}units"):
        require_in_range(name, settings[name], LAYER_MULTIPLE, MAX_NET_UNITS)
        require(
            settings[name] % LAYER_MULTIPLE == 0,
            f"{name} must be a multiple of {LAYER_MULTIPLE}, not {settings[name]}",
            OptionError,
        )
    dense_size, unit_count = settings[f"{prefix}dense"], settings[f"{prefix}units"]
    shapes = (
        (dense_size, input_count),
        (3 * unit_count, dense_size),
        (3 * unit_count, unit_count),
        (output_count, unit_count),
    )
    return {prefix + name: shape for name, shape in zip(LAYERS, shapes, strict=True)}


def check_model(model: Parameters) -> None:
    input_count, settings = count_inputs(model.features, model.frontend), model.settings
    class_count = len(model.trained_classes)
    for name in OUTPUTS:
        require_boolean(name, settings.get(name, False))
    require(settings[VOICE] or not settings.get(MUSIC_PRESENCE), "music_presence requires voice")
    hops_per_step = get_hops_per_step(model.features)
    require(
        hops_per_step == 2 or not (settings["voice"] or settings["context_units"]),
        f"voice and context_units require input blocks of 20 ms, not {10 * hops_per_step} ms",
    )
    shapes = compute_layer_shapes(input_count, class_count, settings)
    if "replay" in model.arrays:
        column_count = 2 * input_count + REPLAY_CLUSTER_COUNT
        shapes["replay"] = (class_count, REPLAY_CLUSTER_COUNT, column_count)
    model.require_shapes(input_mean=(input_count,), input_scale=(input_count,), **shapes)
    model.require_positive_arrays("input_scale")


def apply_layer(weights: Weights, name: str, inputs: Array) -> Array:
    return inputs @ weights[name].T + weights[f"{name}_bias"]


def project_inputs(weights: Weights, prefix: str, inputs: Array, context: Array = 0.0) -> Array:
    """Apply the dense layer and the GRU input projection. Stateless, so steps can be batched."""
    activations = (apply_layer(weights, f"{prefix}dense", inputs) + context).clip(0, DENSE_LIMIT)
    return apply_layer(weights, f"{prefix}projection", activations)


def step_gru(
    xp: ModuleType, weights: Weights, prefix: str, state: Array, projection: Array
) -> Array:
    """Return the next GRU state. `xp` is the array namespace: NumPy or a compatible module."""
    unit_count, recurrent = state.shape[-1], apply_layer(weights, f"{prefix}recurrent", state)
    gate_inputs = projection[..., :-unit_count] + recurrent[..., :-unit_count]
    gates = 0.5 + 0.5 * xp.tanh(0.5 * gate_inputs)
    reset_gate, update_gate = gates[..., :unit_count], gates[..., unit_count:]
    candidate = xp.tanh(projection[..., -unit_count:] + reset_gate * recurrent[..., -unit_count:])
    return candidate + update_gate * (state - candidate)


def compute_level_rise(previous_dbov: Array, level_dbov: Array) -> Array:
    return ((level_dbov - previous_dbov) / RISE_UNIT_DB).clip(-RISE_LIMIT, RISE_LIMIT)


class _Gru:
    def __init__(self, weights: Weights, prefix: str) -> None:
        self._weights, self._prefix = weights, prefix
        self.state = np.zeros(weights[f"{prefix}recurrent"].shape[1])

    def push(self, projections: Floats) -> Floats:
        states = np.empty((len(projections), len(self.state)))
        for index, projection in enumerate(projections):
            states[index] = step_gru(np, self._weights, self._prefix, self.state, projection)
            self.state = states[index]
        return states


class _ContextPath:
    """Updates its output every `pooling` steps. The output is zero until the first update."""

    def __init__(self, weights: Weights, pooling: int) -> None:
        self._weights, self._pooling = weights, pooling
        self._gru = _Gru(weights, CONTEXT_PREFIX)
        self._input_history = History(pooling + CONTEXT_LAG - 1)
        self._downsampler = Downsampler(pooling, 0)
        self._has_started = False

    def push(self, inputs: Floats, step_downsampler: Downsampler, tap: Tap) -> Floats:
        update_indices = self._downsampler.select_rows(np.arange(len(inputs)))
        window_indices = update_indices[:, None] + np.arange(self._pooling)
        pooled_inputs = self._input_history.extend(inputs)[window_indices].mean(axis=1)
        # The first update of a stream is skipped: its pooling window has no inputs.
        skip_count = int(len(update_indices) > 0 and not self._has_started)
        self._has_started |= len(update_indices) > 0
        projections = project_inputs(self._weights, CONTEXT_PREFIX, pooled_inputs[skip_count:])
        states = np.pad(self._gru.push(projections), ((skip_count, 0), (0, 0)))
        states = self._downsampler.hold_results("states", states)
        states = step_downsampler.apply_tap(tap, "context", states)
        self._gru.state = states[-1] if len(states) else self._gru.state
        return states @ self._weights[CONTEXT_OUTPUT].T


class Scorer:
    def __init__(self, model: Parameters) -> None:
        self._weights = weights = {
            name: values.astype(float) for name, values in model.arrays.items()
        }
        self._inputs = Inputs(model.features, model.frontend)
        self._gru = _Gru(weights, "")
        self._dense_size, self._class_count = model.settings["dense"], len(model.trained_classes)
        self._output_rows = locate_outputs(self._class_count, model.settings)
        has_context = model.settings["context_units"] > 0
        self._context = _ContextPath(weights, model.settings["pooling"]) if has_context else None
        self._level_history = History(1)

    def push(self, analysis: Analysis, tap: Tap) -> Floats:
        weights, downsampler = self._weights, self._inputs.downsampler
        inputs = self._inputs.push(analysis, tap)
        inputs = standardise_features(inputs, weights["input_mean"], weights["input_scale"])
        inputs = downsampler.apply_tap(tap, "inputs", inputs)
        dense_context: Array = 0.0
        output_context: Array = 0.0
        if self._context:
            context = self._context.push(inputs, downsampler, tap)
            dense_context, output_context = np.split(context, [self._dense_size], axis=1)
        states = self._gru.push(project_inputs(weights, "", inputs, dense_context))
        states = downsampler.apply_tap(tap, "hidden", states)
        self._gru.state = states[-1] if len(states) else self._gru.state
        step_outputs = apply_layer(weights, "output", states) + output_context
        outputs = downsampler.hold_results("outputs", step_outputs)
        previous_dbov = self._level_history.extend(analysis.level)[:-1]
        level_rise = compute_level_rise(previous_dbov, analysis.level)
        logits = [outputs[:, : self._class_count]]
        for name, rows in self._output_rows.items():
            step_logits, next_logits = OUTPUTS[name].compute_logits(outputs[:, rows], level_rise)
            next_logits[downsampler.selection] = step_logits[downsampler.selection]
            logits.append(next_logits)
        return np.column_stack(logits)
