"""Reproduces paper A's P-sigma experiments, and tests its two untested proposals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from material import (
    Recording,
    Tables,
    apply_random_channels,
    draw_training_set,
    format_table,
    split_into_recordings,
)

from linesift.evaluation.plots import PANEL_SIZE_INCHES, create_figure, draw_curve, set_psigma_axis
from linesift_reference.clips import Clip
from linesift_reference.features.activity import detect_dominant_singer
from linesift_reference.model.labels import MAIN_LABELS, MUSICAL_LABELS, SPEECH
from linesift_reference.scoring.annotations import to_frame_slice
from linesift_reference.scoring.curves import Curves
from linesift_reference.signals import Floats
from linesift_reference.simulation.channel import Channel
from linesift_reference.stages.analysis import split_into_hops
from linesift_reference.stages.level import compute_level
from linesift_reference.training.psigma import FRONTEND, compute_log_psigma, find_best_thresholds

TASKS = {"music": ["music"], "song": ["song"], "music and song": list(MUSICAL_LABELS)}
PUBLISHED = ("*90*", "*80*", "*84*")
SETTINGS = ((10, 1), (10, 4), (10, 8), (20, 8), (50, 8), (100, 8))  # frames: length, delta width
STOCK_SETTING = (10, FRONTEND.delta_width)
MARGINS_DB = np.arange(1.0, 16.0)

type ValuesByClass = Mapping[str, Floats]


def compute_class_log_psigma(
    recordings: Sequence[Recording], window_length: int, delta_width: int
) -> ValuesByClass:
    """Return log P-sigma of the scored frames, keyed by class."""
    frontend = replace(FRONTEND, delta_width=delta_width)
    return {
        label: np.concatenate(
            [
                compute_log_psigma(recording.samples, frontend, window_length)[
                    recording.score_mask
                ][window_length:]
                for recording in recordings
                if recording.label == label
            ]
        )
        for label in MAIN_LABELS
    }


def evaluate_thresholds(
    training: ValuesByClass, test: ValuesByClass, ordered_classes: Sequence[Sequence[str]]
) -> tuple[Floats, Floats]:
    """Fit thresholds on `training`; return them and the accuracy per class on `test`.

    `ordered_classes` lists the labels of each class, in ascending order of P-sigma.
    """
    training_set, test_set = (
        [np.hstack([values[label] for label in names]) for names in ordered_classes]
        for values in (training, test)
    )
    thresholds = find_best_thresholds(training_set, [1.0] * len(ordered_classes))
    return thresholds, np.array(
        [np.mean(np.searchsorted(thresholds, values) == i) for i, values in enumerate(test_set)]
    )


def plot_curves(path: Path, training: ValuesByClass, test: ValuesByClass) -> None:
    curves = Curves(SPEECH, np.linspace(-12, 4, 400))
    for label, values in test.items():
        curves.add_values(label, values)
    with create_figure(path, 3 * PANEL_SIZE_INCHES[0], PANEL_SIZE_INCHES[1]) as figure:
        for axes, (other_class, curve) in zip(
            figure.subplots(1, 3), curves.compute_curves().items(), strict=True
        ):
            threshold = np.exp(
                evaluate_thresholds(training, test, [TASKS[other_class], [SPEECH]])[0][0]
            )
            set_psigma_axis(axes, threshold)
            axes.axvline(threshold, color="0.5", linestyle=":", label=f"trained: {threshold:.3f}")
            draw_curve(axes, np.exp(curves.thresholds), curve, SPEECH, other_class)


def compute_singer_detection_rates(clips: Sequence[Clip]) -> Floats:
    """Return the flagged fraction as MARGINS_DB x (instrumental, sung), for annotated songs."""
    rng, detection_rates = np.random.default_rng(0), []
    for clip in clips:
        if {span.label for span in clip.spans} == set(MUSICAL_LABELS):
            levels = compute_level(split_into_hops(Channel().apply(clip.samples, rng)))
            flags = np.array([detect_dominant_singer(levels, margin) for margin in MARGINS_DB])
            flags_by_class = [
                np.hstack(
                    [flags[:, to_frame_slice(span)] for span in clip.spans if span.label == label]
                )
                for label in MUSICAL_LABELS
            ]
            detection_rates.append([class_flags.mean(axis=1) for class_flags in flags_by_class])
    return np.mean(detection_rates, axis=0).T if detection_rates else np.zeros(0)


def run_experiments(train: Sequence[Clip], test: Sequence[Clip], plot_path: Path) -> Tables:
    training_set = list(
        apply_random_channels(draw_training_set(split_into_recordings(train), 0)[0], 0)
    )
    test_set = list(apply_random_channels(split_into_recordings(test), 1))
    values = {
        setting: (
            compute_class_log_psigma(training_set, *setting),
            compute_class_log_psigma(test_set, *setting),
        )
        for setting in SETTINGS
    }
    plot_curves(plot_path, *values[STOCK_SETTING])

    rows: list[list[str | float]] = [["*published, 100 ms*", *PUBLISHED]]
    for (window_length, delta_width), split_values in values.items():
        mean_accuracies = [
            evaluate_thresholds(*split_values, [names, [SPEECH]])[1].mean()
            for names in TASKS.values()
        ]
        rows.append([f"{10 * window_length} ms, deltas over ±{delta_width}", *mean_accuracies])
    yield "psigma", format_table(["mean % right: speech against", *TASKS], rows)

    rows = []
    for window_length, delta_width in (STOCK_SETTING, SETTINGS[-1]):
        split_values = values[window_length, delta_width]
        threshold = evaluate_thresholds(*split_values, [MUSICAL_LABELS, [SPEECH]])[0][0]
        one_threshold_accuracies = [
            np.mean(split_values[1]["music"] <= threshold),
            0.0,
            np.mean(split_values[1][SPEECH] > threshold),
        ]
        two_threshold_accuracies = evaluate_thresholds(
            *split_values, [["music"], ["song"], [SPEECH]]
        )[1]
        for name, rates in (
            ("one threshold", one_threshold_accuracies),
            ("two thresholds", two_threshold_accuracies),
        ):
            rows.append([f"{10 * window_length} ms, {name}", *rates, float(np.mean(rates))])
    yield (
        "two thresholds",
        format_table(["% right", "music", "song", "speech", "three-class score"], rows),
    )

    detection_rates = {
        "training songs": compute_singer_detection_rates(train),
        "test songs": compute_singer_detection_rates(test),
    }
    rows = []
    if all(rates.size for rates in detection_rates.values()):
        best_index = np.diff(detection_rates["training songs"]).argmax()
        for name, rates in detection_rates.items():
            instrumental_rate, sung_rate = rates[best_index]
            accuracy = (1 + sung_rate - instrumental_rate) / 2
            rows.append(
                [name, f"{MARGINS_DB[best_index]:g} dB", sung_rate, instrumental_rate, accuracy]
            )
    yield (
        "singer",
        format_table(["% flagged", "margin", "sung", "instrumental", "mean right"], rows),
    )
