"""Settling time of the predicted label after a change of the true class."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, islice

import numpy as np

from ..signals import FRAME_RATE, to_frames
from .runs import FrameSpan, Runs

MIN_CORRECT_FRAMES = to_frames(0.3)


def measure_change_delays(
    true_runs: Iterable[FrameSpan], predictions: Runs, categories: Mapping[str, str]
) -> list[float]:
    """Return the seconds from the start of each turn until `predictions` is correct for 300 ms.

    `categories` maps predicted labels to the labels of `true_runs`. A turn is a sequence of true
    runs with one label. Unlabelled frames add to the delay, but neither interrupt nor count
    towards the 300 ms. A turn that never settles gives infinity. The first turn, and turns shorter
    than 300 ms, are omitted.
    """
    turns = [list(runs) for _, runs in groupby(true_runs, key=lambda run: run.label)]
    return [
        _measure_settling_time(turn, predictions, categories)
        for turn in islice(turns, 1, None)
        if sum(run.end - run.start for run in turn) >= MIN_CORRECT_FRAMES
    ]


def _measure_settling_time(
    turn: Sequence[FrameSpan], predictions: Runs, categories: Mapping[str, str]
) -> float:
    correct_start, correct_count = 0, 0
    for true_run in turn:
        for start, end, label in predictions.iter_range(true_run.start, true_run.end):
            if not correct_count:
                correct_start = start
            is_correct = categories.get(label) == true_run.label
            correct_count = correct_count + end - start if is_correct else 0
            if correct_count >= MIN_CORRECT_FRAMES:
                return (correct_start - turn[0].start) / FRAME_RATE
    return math.inf


def compute_percentile(delays: list[float], percent: float) -> float:
    """Return the nearest-rank percentile of `delays`, or NaN if it is empty."""
    return float(np.percentile(delays, percent, method="inverted_cdf")) if delays else np.nan
