"""Prepares the user's clips for fine-tuning."""

from collections.abc import Sequence
from dataclasses import replace

from ...clips import Clip
from ...errors import LinesiftError, require
from ...model.labels import NOISE, SILENCE, SPEECH
from ...model.model import Model
from ...simulation.sampler import Sampler

RECORDED_FRACTION = 0.5  # of the calls: unmodified excerpts of the user's calls, if there are any


def label_pauses_as_noise(clips: Sequence[Clip], parent: Model) -> list[Clip]:
    """In telephone audio, the silence between utterances is line noise. With that label, the
    composer treats a clip as a recorded call, and keeps its timing."""

    def relabel_clip(clip: Clip) -> Clip:
        spans = (
            span._replace(label=NOISE) if span.label == SILENCE else span for span in clip.spans
        )
        return replace(clip, spans=tuple(spans))

    return [
        relabel_clip(clip)
        if NOISE in parent.classes and collect_labels([clip]) == {SPEECH}
        else clip
        for clip in clips
    ]


def drop_unusable_classes(clips: Sequence[Clip], parent: Model) -> list[Clip]:
    """Unlabel each class of `parent` whose spans are all too short or silent to sample, such as a
    few short beeps. Distillation preserves it like any other absent class."""
    unusable_labels = set()
    for label in collect_labels(clips) & {*parent.trained_classes}:
        try:
            Sampler(clips, label)
        except LinesiftError:
            unusable_labels.add(label)
    require(
        collect_labels(clips) - unusable_labels,
        f"fine-tuning needs audible audio of a class besides {SILENCE}",
    )
    return [
        replace(clip, spans=tuple(span for span in clip.spans if span.label not in unusable_labels))
        for clip in clips
    ]


def collect_labels(clips: Sequence[Clip]) -> set[str]:
    return {span.label for clip in clips for span in clip.spans} - {SILENCE}
