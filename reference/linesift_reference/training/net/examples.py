"""Composed calls as the net's inputs and targets, one row a step."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ...methods.net import compute_level_rise
from ...model.frontend import FrontEnd
from ...model.outputs import OUTPUTS
from ...signals import Floats
from ...simulation.calls import Call, Composer
from ...stages.analysis import analyse_clip
from ...stages.inputs import Inputs, get_hops_per_step

CALL_HOP_COUNT = 3072  # half a minute


class Example(NamedTuple):
    """An output's target and weight have two columns: the step's frame, and the next frame."""

    inputs: Floats
    level_rise: Floats  # in the frame after the step
    labels: Floats  # for each class: 1 if it is right, a partial label if it may be
    label_weights: Floats
    output_targets: Floats  # steps x OUTPUTS x 2
    output_weights: Floats


def build_example(call: Call, blocks: Sequence[str], frontend: FrontEnd) -> Example:
    analysis, hops_per_step = analyse_clip(call.samples, frontend), get_hops_per_step(blocks)
    classes, outputs = call.targets
    step_frames = np.arange(hops_per_step - 1, len(classes.weights), hops_per_step)
    frame_pairs = np.column_stack([step_frames, np.minimum(step_frames + 1, step_frames[-1])])
    fields = (
        Inputs(blocks, frontend).push(analysis),
        compute_level_rise(*analysis.level[frame_pairs].T),
        classes.values[step_frames],
        classes.weights[step_frames],
        np.stack([outputs[name].values[frame_pairs] for name in OUTPUTS], axis=1),
        np.stack([outputs[name].weights[frame_pairs] for name in OUTPUTS], axis=1),
    )
    return Example(*(values.astype(np.float16) for values in fields))


@contextmanager
def generate_examples(
    composer: Composer,
    blocks: Sequence[str],
    frontend: FrontEnd,
    call_indices: range,
    seed: int,
    recorded_fraction: float = 0.0,
) -> Iterator[Iterator[Example]]:
    """A second thread composes the calls. Each has its own seed, so timing changes nothing.

    At least `recorded_fraction` of them are excerpts of real calls, which `composer` must have.
    """

    def compose_example(index: int) -> Example:
        rng = np.random.default_rng([seed, index])
        kind = "recorded" if recorded_fraction and rng.random() < recorded_fraction else None
        return build_example(composer.compose_call(CALL_HOP_COUNT, rng, kind), blocks, frontend)

    executor = ThreadPoolExecutor(1)
    try:
        with threadpool_limits(1):
            yield executor.map(compose_example, call_indices)
    finally:
        executor.shutdown(cancel_futures=True)
