import numpy as np
import pytest

from linesift_reference.model.frontend import FrontEnd
from linesift_reference.stages.analysis import Analyser, split_into_hops
from linesift_reference.stages.history import LeakyMean, RunningMinimum
from linesift_reference.stages.inputs import BLOCKS, Inputs
from signals import load_demo_call

SPLIT_INDICES = [1, 2, 3, 5, 8, 9, 50, 51, 130]


def compute_block_inputs(name, parts):
    analyser, inputs = Analyser(FrontEnd()), Inputs([name], FrontEnd())
    return np.vstack([inputs.push(analyser.push(part)) for part in parts])


@pytest.mark.parametrize("name", BLOCKS)
def test_block_has_declared_shape_for_any_chunking(name):
    hops, block = split_into_hops(load_demo_call())[:240], BLOCKS[name]
    unsplit_inputs = compute_block_inputs(name, [hops])
    assert unsplit_inputs.shape == (240 // block.hops_per_step, block.count_columns(FrontEnd()))
    assert unsplit_inputs.std(axis=0).all()
    assert compute_block_inputs(name, np.split(hops, SPLIT_INDICES)) == pytest.approx(
        unsplit_inputs, abs=1e-9
    )


def test_the_leaky_mean_follows_its_recursion():
    rows, mean, expected = np.random.default_rng(0).normal(size=(200, 3)), 0, []
    for row in rows:
        mean = mean + (row - mean) / 16
        expected.append(mean)
    assert LeakyMean(16).push(rows) == pytest.approx(np.array(expected))


def test_running_minimum_drops_first_row_at_once_and_others_with_their_window():
    rows = np.array([0, 5, 3, 9, 8, 7, 9, 9, 9, 9], float)[:, None]
    assert RunningMinimum(2, 1).push(rows)[:, 0].tolist() == [0, 5, 3, 3, 3, 7, 7, 7, 7, 9]
