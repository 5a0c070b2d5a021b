"""Reproduces paper A's Gaussian mixture table, and varies the conditions that affect it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from material import (
    Recording,
    Tables,
    apply_channels,
    apply_random_channels,
    draw_training_set,
    format_percentages,
    format_table,
    split_into_recordings,
)

from linesift_reference.clips import Clip
from linesift_reference.features.stream import FeatureStream
from linesift_reference.methods.gmm import compute_log_likelihood, compute_polynomials
from linesift_reference.model.labels import MAIN_LABELS, MUSICAL_LABELS, SPEECH
from linesift_reference.signals import FRAME_RATE, Floats
from linesift_reference.stages.analysis import analyse_clip
from linesift_reference.stages.history import History
from linesift_reference.stages.standardise import standardise_features
from linesift_reference.training.gmm import FRONTEND, fit_mixtures, subsample_frames

WINDOW_LENGTHS = (5, 10, 20)  # frames
MIN_STYLE_FRAMES = 20 * FRAME_RATE  # shorter styles would add too much variance to the mean
COLUMNS = ("2 models", "2 models, CN", "3 models", "3 models, exact")
PUBLISHED = {  # at 100 and 200 ms, for the first three columns
    "music": ("91.4/92.6", "83.5/85.0", "97.7/98.6"),
    "song": ("71.0/69.3", "54.6/48.8", "88.9/90.8"),
    "speech": ("92.5/96.6", "90.0/96.5", "94.3/97.9"),
    "total": ("86.8/88.8", "79.5/81.7", "93.8/96.3"),
}


class RecordingFeatures(NamedTuple):
    recording: Recording
    features: Floats


class Mixtures:
    """Applies the gmm method's training and likelihood to arbitrary feature frames."""

    def __init__(self, frames: Sequence[Floats], seed: int) -> None:
        arrays = fit_mixtures([subsample_frames(rows) for rows in frames], 8, seed)
        model: Any = SimpleNamespace(arrays=arrays)  # Model requires named features
        self._scaling = arrays["input_mean"], arrays["input_scale"]
        self._polynomials = compute_polynomials(model)

    def compute_log_likelihoods(self, frames: Floats) -> Floats:
        return compute_log_likelihood(
            standardise_features(frames, *self._scaling), *self._polynomials
        )


def extract_features(recordings: Iterable[Recording]) -> list[RecordingFeatures]:
    return [
        RecordingFeatures(
            recording._replace(samples=np.zeros(0)),
            FeatureStream(("mfcc", "delta"), FRONTEND)
            .push(analyse_clip(recording.samples, FRONTEND))
            .astype(np.float32),
        )
        for recording in recordings
    ]


def compute_accuracies(
    training: list[RecordingFeatures], test: list[RecordingFeatures], seed: int
) -> dict[str, Floats]:
    """Return, per table row, the accuracies as a COLUMNS x WINDOW_LENGTHS array."""
    counts: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros((5, len(WINDOW_LENGTHS))))
    for column, (classes, normalise) in enumerate(
        [
            ([(SPEECH,), MUSICAL_LABELS], False),
            ([(SPEECH,), MUSICAL_LABELS], True),
            ([*zip(MAIN_LABELS)], False),
        ]
    ):
        training_set = _subtract_means(training) if normalise else training
        mixtures = Mixtures(
            [
                np.vstack(
                    [
                        features[recording.score_mask]
                        for recording, features in training_set
                        if recording.label in class_labels
                    ]
                )
                for class_labels in classes
            ],
            seed,
        )
        for recording, features in _subtract_means(test) if normalise else test:
            true_index = MAIN_LABELS.index(recording.label)
            likelihoods = mixtures.compute_log_likelihoods(features)
            style_values = counts[recording.label, recording.style * (recording.label != SPEECH)]
            for window_index, window_length in enumerate(WINDOW_LENGTHS):
                sums = History(window_length - 1).push_windows(likelihoods).sum(axis=-1)
                predictions = sums[recording.score_mask].argmax(axis=1)
                style_values[column, window_index] += np.count_nonzero(
                    (predictions == 0) == (true_index == 0)
                )
                if len(classes) == 3:
                    style_values[3:, window_index] += (
                        np.count_nonzero(predictions == true_index),
                        len(predictions),
                    )
    accuracies = {}
    for label in (*MUSICAL_LABELS, SPEECH):
        counts_by_style = {
            style: style_values
            for (name, style), style_values in sorted(counts.items())
            if name == label
        }
        min_frame_count = min(
            MIN_STYLE_FRAMES, max(style_values[4, 0] for style_values in counts_by_style.values())
        )
        style_accuracies = {
            style: style_values[:4] / style_values[4]
            for style, style_values in counts_by_style.items()
            if style_values[4, 0] >= min_frame_count
        }
        accuracies |= {
            f"{label}: {style}": style_values
            for style, style_values in style_accuracies.items()
            if style
        }
        accuracies[label] = np.mean(list(style_accuracies.values()), axis=0)
    return accuracies | {
        "total": accuracies[SPEECH] / 2 + accuracies["music"] / 4 + accuracies["song"] / 4
    }


def _subtract_means(examples: list[RecordingFeatures]) -> list[RecordingFeatures]:
    """Offline channel normalisation: subtract each recording's mean feature vector."""
    return [
        RecordingFeatures(recording, features - features.mean(axis=0))
        for recording, features in examples
    ]


def _drop_deltas(examples: list[RecordingFeatures]) -> list[RecordingFeatures]:
    return [
        RecordingFeatures(recording, features[:, : FRONTEND.cepstra])
        for recording, features in examples
    ]


def run_experiments(train: Sequence[Clip], test: Sequence[Clip], draw_count: int) -> Tables:
    pool, test_recordings = split_into_recordings(train), split_into_recordings(test)
    disjoint_test_set = extract_features(apply_random_channels(test_recordings, draw_count))
    results: dict[str, list[dict[str, Floats]]] = defaultdict(list)
    for seed in range(draw_count):
        training_recordings, same_group_recordings = draw_training_set(pool, seed)

        def apply_one_channel(
            recordings: list[Recording], seed: int = seed
        ) -> list[RecordingFeatures]:
            return extract_features(apply_channels(recordings, lambda *_: (seed,)))

        def apply_two_channels(
            recordings: list[Recording], seed: int = seed
        ) -> list[RecordingFeatures]:
            return extract_features(
                apply_channels(recordings, lambda _, recording: (seed, recording.label == SPEECH))
            )

        training = extract_features(apply_random_channels(training_recordings, seed))
        two_channel_training = apply_two_channels(training_recordings)
        conditions = {
            "a new channel for every recording": (training, disjoint_test_set),
            "the same, without deltas": (_drop_deltas(training), _drop_deltas(disjoint_test_set)),
            "one channel for all": (
                apply_one_channel(training_recordings),
                apply_one_channel(test_recordings),
            ),
            "one for speech, one for music and song": (
                two_channel_training,
                apply_two_channels(test_recordings),
            ),
            "the same, and the training's speakers and artists": (
                two_channel_training,
                apply_two_channels(same_group_recordings),
            ),
        }
        for name, (training_set, test_set) in conditions.items():
            if len({example.recording.label for example in test_set}) == len(MAIN_LABELS):
                results[name].append(compute_accuracies(training_set, test_set, seed))
    full_pool_accuracies = compute_accuracies(
        extract_features(apply_random_channels(pool, 0)), disjoint_test_set, 0
    )
    results["a new channel for every recording, all training audio"].append(full_pool_accuracies)

    rows, style_rows = [], []
    baseline_results = next(iter(results.values()))
    for name in baseline_results[0]:
        cells = [
            format_percentages(column)
            for column in np.mean([accuracies[name] for accuracies in baseline_results], axis=0)
        ]
        if name in PUBLISHED:
            rows.append([f"**{name}**", *cells])
            rows.append(["*published*", *(f"*-/{cell}*" for cell in PUBLISHED[name]), ""])
        else:
            style_rows.append([name.replace("_", " "), *cells])
    header = ["% right, 50/100/200 ms", *COLUMNS]
    yield "mixtures", format_table(header, rows)
    yield "mixtures by style", format_table(header, style_rows)

    rows = []
    for name, draw_results in results.items():
        totals = np.array([accuracies["total"][:, -1] for accuracies in draw_results])
        range_text = format_percentages([totals[:, 2].min(), totals[:, 2].max()], " to ") * (
            len(draw_results) > 1
        )
        rows.append([name, *totals.mean(axis=0), range_text])
    rows.append(
        ["*published*", *(f"*{cell.split('/')[-1]}*" for cell in PUBLISHED["total"]), "", ""]
    )
    yield "conditions", format_table(["total, 200 ms", *COLUMNS, "3 models, by draw"], rows)
