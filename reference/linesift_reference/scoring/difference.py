"""Comparison of two models on the same audio, by a paired bootstrap over groups."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..signals import Floats
from .confusion import Confusion
from .counts import FrameCounts

MIN_GROUP_COUNT = 5  # fewer groups give no usable estimate of the between-group variance


class ScoreDifference(NamedTuple):
    first: float
    second: float
    group_count: int  # minimum over the class sets
    interval: tuple[float, float] | None  # 95% interval of second - first; None for too few groups


def compute_paired_difference(
    first_counts: FrameCounts,
    second_counts: FrameCounts,
    metric: Callable[[Confusion], Floats],
    class_sets: Sequence[Sequence[str]],
) -> ScoreDifference:
    """`class_sets` lists the true classes of each fraction that `metric` averages."""
    from scipy.special import stdtrit

    values = float(metric(first_counts.confusion)), float(metric(second_counts.confusion))
    group_count = min(first_counts.count_groups(class_set) for class_set in class_sets)
    if group_count < MIN_GROUP_COUNT or not np.isfinite(values).all():
        return ScoreDifference(*values, group_count, None)
    first_resamples, second_resamples = (
        metric(counts.resample_groups().select_complete_matrices(class_sets))
        for counts in (first_counts, second_counts)
    )
    # A percentile interval is too narrow for few groups, so this is a Student's t interval.
    correction = math.sqrt(group_count / (group_count - 1))
    standard_error = float(np.std(second_resamples - first_resamples)) * correction
    margin = float(stdtrit(group_count - 1, 0.975)) * standard_error
    difference = values[1] - values[0]
    return ScoreDifference(*values, group_count, (difference - margin, difference + margin))
