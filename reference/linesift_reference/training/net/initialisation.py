"""The arrays that a net starts training from."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ...methods.net import CONTEXT_OUTPUT, CONTEXT_PREFIX, Shapes
from ...model.model import Model
from ...signals import Floats
from .examples import Example

MIN_INPUT_SCALE = 0.05
UPDATE_GATE_BIAS = (-1, 3)  # gives time constants from one step to twenty


def compute_input_statistics(examples: Sequence[Example]) -> dict[str, Floats]:
    inputs = np.concatenate([example.inputs for example in examples], dtype=np.float32)
    mean = inputs.mean(axis=0, dtype=float).astype(np.float32)
    return {"input_mean": mean, "input_scale": (inputs - mean).std(axis=0).clip(MIN_INPUT_SCALE)}


def draw_initial_weights(shapes: Shapes, rng: Generator) -> dict[str, Floats]:
    weights: dict[str, Floats] = {
        name: rng.normal(0, shape[1] ** -0.5, shape) if len(shape) == 2 else np.zeros(shape)
        for name, shape in shapes.items()
    }
    for name in {"projection_bias", f"{CONTEXT_PREFIX}projection_bias"} & weights.keys():
        update_gate = np.split(weights[name], 3)[1]
        update_gate[:] = np.linspace(*UPDATE_GATE_BIAS, len(update_gate))
    return weights


def add_output_rows(shapes: Shapes, parent: Model, rng: Generator) -> dict[str, Floats]:
    """The parent's weights, with random rows for new classes after those of its own classes."""
    weights = draw_initial_weights(shapes, rng)
    for name, random_values in weights.items():
        values = parent.arrays[name]
        index = len(parent.trained_classes) + parent.settings["dense"] * (name == CONTEXT_OUTPUT)
        new_rows = random_values[: len(random_values) - len(values)]
        weights[name] = np.concatenate([values[:index], new_rows, values[index:]])
    return weights
