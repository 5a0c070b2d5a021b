"""Finds the P-sigma thresholds that maximise the weighted mean recall of the classes."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np

from ..clips import Clip
from ..errors import require, require_in_range
from ..model.frontend import FrontEnd
from ..model.labels import SILENCE
from ..model.limits import MAX_PSIGMA_LENGTH
from ..model.model import Model
from ..options import Option, validate_options
from ..signals import FRAME, FRAME_RATE, RATE, Floats, Samples, to_frames
from ..simulation.channel import Channel
from ..simulation.excerpts import collect_trained_classes, draw_excerpts
from ..stages.analysis import analyse_clip
from ..stages.deltas import Deltas
from ..stages.psigma import PSigma

FRONTEND = FrontEnd(c0=False, delta_width=8)  # a smaller delta_width raises the error rate
LENGTH_LIMITS = (2 / FRAME_RATE, MAX_PSIGMA_LENGTH / FRAME_RATE)  # seconds
SECONDS_PER_CLASS = 2400.0
GRID_SIZE = 1024  # candidate thresholds


@validate_options
def fit(
    clips: Sequence[Clip],
    *,
    channel: Channel | None,
    seed: int,
    frontend: FrontEnd = FRONTEND,
    length: Annotated[float, Option("of the window", "SECONDS", limits=LENGTH_LIMITS)] = 0.1,
    weights: Annotated[
        Mapping[str, float] | None,
        Option("the cost of a class's errors; may be repeated", "CLASS=COST", flags=["--weight"]),
    ] = None,
) -> Model:
    """A class that `weights` omits has the cost 1."""
    classes, rng = collect_trained_classes(clips), np.random.default_rng(seed)
    check_options(classes, weights=weights)
    frame_count, weights = to_frames(length), weights or {}
    class_values = {}
    for name in classes:
        excerpts = draw_excerpts(
            clips, name, seconds=SECONDS_PER_CLASS, length=4 + 2 * length, channel=channel, rng=rng
        )
        excerpt_values = (
            compute_log_psigma(excerpt.samples, frontend, frame_count)[excerpt.active]
            for excerpt in excerpts
        )
        class_values[name] = np.concatenate([values[frame_count:] for values in excerpt_values])
        require(
            len(class_values[name]), f"class {name} has no excerpt longer than length={length} s"
        )
    order = sorted(classes, key=lambda name: float(np.median(class_values[name])))
    log_thresholds = find_best_thresholds(
        [class_values[name] for name in order], [weights.get(name, 1.0) for name in order]
    )
    return Model(
        method="psigma",
        classes=(*classes, SILENCE),
        frontend=frontend,
        features=("delta",),
        settings={"length": frame_count, "order": order},
        arrays={"thresholds": np.exp(log_thresholds)},
        follow_noise_floor=True,
        delay=round((frame_count / 2 + frontend.delta_width) / FRAME_RATE + FRAME / RATE / 2, 3),
    )


def check_options(
    classes: Sequence[str], *, weights: Mapping[str, float] | None, **_: object
) -> None:
    """Validate the options of `fit` that depend on `classes`, which is empty if unknown."""
    for name, weight in (weights or {}).items():
        require(
            not classes or name in classes,
            f"weights name {name!r}, which is not a class; use {', '.join(classes)}",
        )
        require_in_range(f"the weight of {name}", weight, 1e-3, 1e3)


def compute_log_psigma(samples: Samples, frontend: FrontEnd, frame_count: int) -> Floats:
    cepstra = analyse_clip(samples, frontend).mfcc[:, int(frontend.c0) :]
    return PSigma(frame_count).push(Deltas(frontend.delta_width).push(cepstra))


def find_best_thresholds(class_values: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """Return increasing thresholds between the classes of `class_values`, given in ascending order.

    Each threshold contributes the weighted CDF of its lower class minus that of its upper class,
    so the objective is separable, and dynamic programming enforces the ordering.
    """
    all_values = np.concatenate(class_values)
    grid = np.linspace(all_values.min() - 0.1, all_values.max() + 0.1, GRID_SIZE)
    weighted_cdfs = [
        weight * np.searchsorted(np.sort(values), grid) / len(values)
        for values, weight in zip(class_values, weights, strict=True)
    ]
    gains = -np.diff(weighted_cdfs, axis=0)
    for index in range(1, len(gains)):
        gains[index] += np.append(-np.inf, np.maximum.accumulate(gains[index - 1])[:-1])
    grid_indices = [GRID_SIZE]
    for row in gains[::-1]:
        feasible_gains = row[: grid_indices[-1]]
        best_indices = np.flatnonzero(feasible_gains == feasible_gains.max())
        grid_indices.append(int(best_indices[len(best_indices) // 2]))  # ties: the midpoint
    return grid[grid_indices[:0:-1]]
