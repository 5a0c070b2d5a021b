"""Loads the test sets of a corpus, and scores models and Silero on them."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from public.formatting import Metrics
from public.line import simulate_hold_channel

import linesift
from linesift.audio.reader import read_channels
from linesift.corpus import read_clips
from linesift.evaluation.report import Report
from linesift.evaluation.scorer import group_clips_by_audio
from linesift.pipeline.segments import Segmenter
from linesift.stock import ModelLike
from linesift_reference.clips import Clip, Span
from linesift_reference.model.labels import MUSICAL_LABELS, NOISE, SPEECH
from linesift_reference.scoring.activity import SpeechActivity
from linesift_reference.scoring.annotations import Annotation
from linesift_reference.scoring.runs import Runs, build_true_runs, join_runs
from linesift_reference.scoring.scoreboard import Outputs, Scoreboard
from linesift_reference.signals import RATE, Floats, Samples, to_floats, to_frames
from linesift_reference.simulation import noises
from linesift_reference.simulation.channel import Channel
from linesift_reference.simulation.tones import synthesise_tone

from .peer import SILERO, SILERO_CLASSES, compute_silero_outputs

CALL_SETS = ("calls", "rough", "mobile")
VOICE_SETS = ("legs", "mixed", "pickups", "harper")  # every label but speech means no talker
MIN_HARPER_UTTERANCE_FRAMES = to_frames(0.2)

type Recording = tuple[Samples, list[Annotation]]


class HarperPaths(NamedTuple):
    list_path: Path  # columns: file, start, end, label, group
    audio_directory: Path  # the root of the Harper Valley repository, which `file` is relative to


class Corpus:
    """Decodes each test set once for all models, and caches the metrics."""

    def __init__(self, directory: Path, models: Sequence[str], harper: HarperPaths | None) -> None:
        self.directory, self._models, self._harper = directory, models, harper
        self.voice_sets = [name for name in VOICE_SETS if harper or name != "harper"]
        self.get_clips = cache(lambda name: list(self._load_clips(name)))
        self._get_set_metrics = cache(self._compute_set_metrics)

    def get_metrics(self, name: str, model: str) -> Metrics:
        """Return the metrics of `evaluate`, plus `false_hold` and `long_utterances_lost`."""
        return self._get_set_metrics(name)[model]

    def _compute_set_metrics(self, name: str) -> dict[str, Metrics]:
        scorers = {model: _SetScorer(model) for model in self._models}
        for samples, annotations in self._read_recordings(name):
            for scorer in scorers.values():
                scorer.add_recording(samples, annotations)
        return {model: scorer.compute_metrics() for model, scorer in scorers.items()}

    def _read_recordings(self, name: str) -> Iterator[Recording]:
        if name == "harper":
            yield from _read_harper_recordings(self._harper)
            return
        for audio in group_clips_by_audio(self._load_clips(name)):
            annotations = audio.annotations
            if name in VOICE_SETS:  # a pause in `mixed` has the label of its background
                annotations = [
                    span._replace(label=NOISE) if span.label in MUSICAL_LABELS else span
                    for span in annotations
                ]
            yield audio.clips[0].samples, annotations

    def _load_clips(self, name: str) -> Iterable[Clip]:
        generators = {
            "hold": self._generate_hold_clips,
            "made": _generate_synthetic_clips,
            "recorded": self._generate_noise_clips,
        }
        if name in generators:
            return generators[name]()
        return read_clips(self.directory / ("dev.tsv" if name == "dev" else name))

    def _read_dev_files(self, labels: Sequence[str]) -> Iterator[tuple[Floats, dict[str, str]]]:
        """Yield the whole files of `dev` whose class is in `labels`, with instrumental parts."""
        with (self.directory / "dev.tsv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if row["class"] in labels:
                    yield to_floats(read_channels(self.directory / row["file"], mix=True)[0]), row

    def _generate_hold_clips(self) -> Iterator[Clip]:
        rng = np.random.default_rng(0)
        for samples, row in self._read_dev_files(MUSICAL_LABELS):
            yield _make_clip(simulate_hold_channel(samples, rng), row["class"], row["group"])

    def _generate_noise_clips(self) -> Iterator[Clip]:
        rng = np.random.default_rng(0)
        for samples, row in self._read_dev_files([NOISE]):
            yield _make_clip(Channel().apply(samples, rng), "recorded noise", row["group"])


class _SetScorer:
    """Accumulates the metrics of one model on one test set."""

    def __init__(self, model: str) -> None:
        self._name = model
        self._model: Any = (
            SimpleNamespace(hash=SILERO, method=SILERO, classes=SILERO_CLASSES, provenance={})
            if model == SILERO
            else linesift.load_model(model)
        )
        self._scoreboard = Scoreboard(self._model.classes, self._model.provenance.get("pooled"))
        self._long_activity = SpeechActivity()  # of utterances of MIN_HARPER_UTTERANCE_FRAMES
        self._hold_flags: list[bool] = []  # per recording

    def add_recording(self, samples: Samples, annotations: Sequence[Annotation]) -> None:
        outputs = compute_outputs(self._name if self._name == SILERO else self._model, samples)
        self._scoreboard.add_recording(annotations, outputs)
        self._hold_flags.append(any(run.label in MUSICAL_LABELS for run in outputs.steady))
        long_utterances = [
            run
            for run in join_runs(build_true_runs(annotations))
            if run.label == SPEECH and run.end - run.start >= MIN_HARPER_UTTERANCE_FRAMES
        ]
        self._long_activity.add_recording(long_utterances, outputs.steady, [])

    def compute_metrics(self) -> Metrics:
        activity = self._long_activity
        return Report(self._model, self._scoreboard, curves=None, facets=["style"]).as_dict() | {
            "false_hold": None if self._name == SILERO else np.mean(self._hold_flags),
            "long_utterances_lost": activity.steady_miss_count / max(activity.utterance_count, 1),
        }


def compute_outputs(model: ModelLike, samples: Samples) -> Outputs:
    if model == SILERO:
        return compute_silero_outputs(samples)
    stream = linesift.Stream(model, mfcc=False)
    frames, segmenter = stream.push(samples), Segmenter(stream.model, live=False)
    segments = segmenter.push(frames) + segmenter.finish(len(samples) / RATE)
    outputs = Outputs(Runs(frames.labels), Runs(frames.steady))
    outputs.push_voice(frames.voice)
    outputs.segments += (Span(*segment[:3]) for segment in segments)
    return outputs


def _read_harper_recordings(paths: HarperPaths) -> Iterator[Recording]:
    annotations_by_file = defaultdict(list)
    with paths.list_path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            annotations_by_file[row["file"]].append(
                Annotation(float(row["start"]), float(row["end"]), row["label"], row["group"])
            )
    for name, annotations in annotations_by_file.items():
        yield read_channels(paths.audio_directory / name, mix=True)[0], annotations


def _generate_synthetic_clips() -> Iterator[Clip]:
    rng = np.random.default_rng(2**32)  # no training seed is this large
    for name, synthesise in (
        ("made tones", synthesise_tone),
        ("made hiss and hum", noises.synthesise_stationary_noise),
    ):
        sounds = [synthesise(10 * RATE, rng) for _ in range(200)]
        channel_rng = np.random.default_rng(0)
        yield from (_make_clip(Channel().apply(sound, channel_rng), name, name) for sound in sounds)


def _make_clip(samples: Floats, label: str, group: str) -> Clip:
    spans = (Span(0, len(samples) / RATE, label),)
    return Clip(samples=samples.astype(np.float32), spans=spans, group=group)
