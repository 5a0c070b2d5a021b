"""The detailed sections of the accuracy benchmark. Each yields the rows of one model."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from public.formatting import (
    Rows,
    format_activity_rows,
    format_milliseconds,
    format_percent,
    format_speech_error_row,
    format_wake_up_rows,
)

import linesift
from linesift_reference.clips import Clip
from linesift_reference.model.labels import MAIN_LABELS, MUSICAL_LABELS, SPEECH
from linesift_reference.scoring.annotations import to_frame_slice
from linesift_reference.signals import RATE, Floats, to_frames

from .corpus import CALL_SETS, Corpus, compute_outputs
from .peer import SILERO

COLD_START_SECONDS = (0.1, 0.2, 0.5, 1.0)
SETTLING_FRAME_COUNT = to_frames(0.2)  # skipped at the start of each tone or noise
SCORE_BIN_EDGES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


def score_calls(corpus: Corpus, model: str) -> Rows:
    for name in CALL_SETS:
        yield from _format_totals(name, corpus.get_metrics(name, model))


def score_voice(name: str, corpus: Corpus, model: str) -> Rows:
    if name not in corpus.voice_sets:
        return
    metrics = corpus.get_metrics(name, model)
    yield from format_activity_rows(f"`{name}`", metrics)
    if name == "harper":
        lost_fraction = metrics["long_utterances_lost"]
        yield "Utterances of 0.2 s or more lost from `steady`", format_percent(lost_fraction)
        yield "Legs with false hold", format_percent(metrics["false_hold"])


def score_hold(corpus: Corpus, model: str) -> Rows:
    yield from format_wake_up_rows(corpus.get_metrics("hold", model))


def score_classes(corpus: Corpus, model: str) -> Rows:
    yield from _format_totals("dev", corpus.get_metrics("dev", model))
    for name in (*CALL_SETS, "dev"):
        class_metrics = corpus.get_metrics(name, model)["classes"]
        for label in [SPEECH] if model == SILERO else MAIN_LABELS:
            yield f"{label} right, `{name}`", format_percent(class_metrics[label]["rate"])
        for label in MUSICAL_LABELS:
            frame_counts = class_metrics[label]["frames"]
            yield (
                f"{label} called speech, `{name}`",
                format_percent(frame_counts[SPEECH] / sum(frame_counts.values())),
            )


def score_styles(corpus: Corpus, model: str) -> Rows:
    entries = corpus.get_metrics("dev", model)["by"]["style"]
    for entry in sorted(entries, key=lambda entry: (entry["class"], entry["name"])):
        if entry["class"] in MAIN_LABELS:
            yield f"{entry['class']} right, {entry['name']}", format_percent(entry["rate"])


def measure_delay(corpus: Corpus, model: str) -> Rows:
    for name in CALL_SETS:
        delays = corpus.get_metrics(name, model)["delay"]
        yield f"Delay to or from speech, median, `{name}`", format_milliseconds(delays["median"])
        yield f"nine times in ten, `{name}`", format_milliseconds(delays["p90"])
        _, tracks = _classify_labelled_frames(corpus.get_clips(name), model)
        change_counts = sum(np.diff(track == SPEECH).sum(axis=1) for track in tracks)
        yield (
            f"Changes: true, of the label, of steady, `{name}`",
            ", ".join(map(str, change_counts)),
        )


def score_cold_start(corpus: Corpus, model: str) -> Rows:
    """Score a new stream at the start of each span that lasts at least one second."""
    predictions = defaultdict(list)
    for clip in corpus.get_clips("calls"):
        for start, end, label in clip.spans:
            if end - start >= COLD_START_SECONDS[-1]:
                frames = linesift.Stream(model).push(clip.samples[round(start * RATE) :][:RATE])
                predictions[label].append(
                    frames.labels[[to_frames(seconds) - 1 for seconds in COLD_START_SECONDS]]
                )
    accuracies = np.mean(
        [(np.array(predictions[name]) == name).mean(axis=0) for name in MAIN_LABELS], axis=0
    )
    false_alarms = (
        np.array([labels for name in MUSICAL_LABELS for labels in predictions[name]]) == SPEECH
    )
    errors = (
        (np.array(predictions[SPEECH]) != SPEECH).mean(axis=0) + false_alarms.mean(axis=0)
    ) / 2
    for seconds, error, accuracy in zip(COLD_START_SECONDS, errors, accuracies, strict=True):
        yield (
            f"Speech error, {format_milliseconds(seconds)} into a cold start",
            format_percent(error),
        )
        yield (
            f"Three-class score, {format_milliseconds(seconds)} into a cold start",
            format_percent(accuracy),
        )


def score_tones(corpus: Corpus, model: str) -> Rows:
    """Score each sound with a new stream and an independent random channel."""
    frame_counts = defaultdict(Counter)
    for clip in (*corpus.get_clips("made"), *corpus.get_clips("recorded")):
        labels = compute_outputs(model, clip.samples).labels
        for start, end, label in labels.iter_range(SETTLING_FRAME_COUNT, labels.frame_count):
            frame_counts[clip.spans[0].label][label] += end - start
    for name, counts in frame_counts.items():
        if model != SILERO:
            main_fraction = sum(counts[label] for label in MAIN_LABELS) / counts.total()
            yield f"{name} called speech, music or song", format_percent(main_fraction)
        yield f"{name} called speech", format_percent(counts[SPEECH] / counts.total())


def measure_calibration(corpus: Corpus, model: str) -> Rows:
    for name in CALL_SETS:
        scores, tracks = _classify_labelled_frames(corpus.get_clips(name), model)
        is_speech = np.concatenate([track[0] for track in tracks]) == SPEECH
        bins = np.digitize(np.concatenate(scores), SCORE_BIN_EDGES[1:-1])
        for index, (low, high) in enumerate(pairwise(SCORE_BIN_EDGES)):
            speech_fraction = is_speech[bins == index].mean() if index in bins else None
            yield (
                f"Speech among frames that score {low} to {high}, `{name}`",
                format_percent(speech_fraction),
            )


def compare_engines(corpus: Corpus, model: str) -> Rows:
    for name in CALL_SETS:
        fixed_labels, float_labels = (
            np.concatenate(
                [
                    linesift.Stream(model, engine=engine).push(clip.samples).labels
                    for clip in corpus.get_clips(name)
                ]
            )
            for engine in ("fixed", "float")
        )
        yield (
            f"Frames alike in both engines, `{name}`",
            f"{np.mean(fixed_labels == float_labels):.2%}",
        )


def _format_totals(name: str, metrics: Mapping[str, Any]) -> Rows:
    yield format_speech_error_row(f"`{name}`", metrics)
    if metrics["method"] != SILERO:
        yield f"Three-class score, `{name}`", format_percent(metrics["three_class"])


def _classify_labelled_frames(clips: Sequence[Clip], model: str) -> tuple[list[Floats], list[Any]]:
    """Return, per clip, the speech scores and a 3 x frames array: true, live and steady label."""
    scores, tracks = [], []
    for clip in clips:
        stream = linesift.Stream(model)
        frames = stream.push(clip.samples)
        span_indices = [np.arange(len(frames))[to_frame_slice(span)] for span in clip.spans]
        true_labels = np.repeat(
            [span.label for span in clip.spans], [len(indices) for indices in span_indices]
        )
        labelled_indices = np.concatenate(span_indices)
        scores.append(frames.scores[labelled_indices, stream.classes.index(SPEECH)])
        tracks.append(
            np.array(
                [true_labels, frames.labels[labelled_indices], frames.steady[labelled_indices]]
            )
        )
    return scores, tracks
