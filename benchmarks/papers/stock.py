"""Scores the stock dtw model on 2.5 s clips, each classified by a new stream."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from material import Tables, apply_random_channels, format_table, split_into_recordings

import linesift
from linesift_reference.clips import Clip
from linesift_reference.model.labels import MAIN_LABELS, SPEECH
from linesift_reference.signals import RATE, Floats

CLIP_SAMPLE_COUNT = round(2.5 * RATE)


def classify_clip(samples: Floats, engine: str) -> str:
    seconds_by_label = linesift.classify(samples, rate=RATE, model="dtw", engine=engine).seconds
    return max(seconds_by_label, key=seconds_by_label.get)


def run_experiments(test: Sequence[Clip]) -> Tables:
    recordings, rows = split_into_recordings(test), []
    for name, test_set in (
        ("as recorded", recordings),
        ("by telephone", apply_random_channels(recordings, 2)),
    ):
        is_correct, engines_agree = defaultdict(list), []
        for recording in test_set:
            for end in range(CLIP_SAMPLE_COUNT, len(recording.samples) + 1, CLIP_SAMPLE_COUNT):
                fixed_label, float_label = (
                    classify_clip(recording.samples[end - CLIP_SAMPLE_COUNT : end], engine)
                    for engine in ("fixed", "float")
                )
                is_correct[recording.label].append(
                    fixed_label == (SPEECH if recording.label == SPEECH else "music")
                )
                engines_agree.append(fixed_label == float_label)
        accuracies = [np.mean(is_correct[true_label]) for true_label in MAIN_LABELS]
        rows.append([f"{len(engines_agree):,} clips {name}", *accuracies, np.mean(engines_agree)])
    yield (
        "stock dtw",
        format_table(["% right", "speech", "music", "song, as music", "engines agree"], rows),
    )
