"""Draws a bounded, balanced sample of each class from any amount of labelled audio."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..clips import Clip
from ..errors import require
from ..model.labels import MAIN_LABELS, SILENCE
from ..signals import HOP, Bools, Floats, to_floats, to_frames
from .channel import Channel
from .sampler import Sampler

WARM_UP_FRAME_COUNT = to_frames(0.15)  # frames that still hold the zeros from before an excerpt
MAX_REUSE_COUNT = 4  # passes of the same audio through different channels


class TrainingExcerpt(NamedTuple):
    samples: Floats
    active: Bools  # the frames to learn from
    group: str


def collect_trained_classes(clips: Sequence[Clip]) -> tuple[str, ...]:
    """The labels that the spans carry: speech, music and song first, the rest by name."""
    labels = {span.label for clip in clips for span in clip.spans} - {SILENCE}
    require(len(labels) > 1, f"training needs two classes besides {SILENCE}, not {len(labels)}")
    main_labels = [name for name in MAIN_LABELS if name in labels]
    return (*main_labels, *sorted(labels - {*main_labels}))


def draw_excerpts(
    clips: Sequence[Clip],
    label: str,
    *,
    seconds: float,
    length: float,
    channel: Channel | None,
    rng: np.random.Generator,
) -> Iterator[TrainingExcerpt]:
    """About `seconds` of one class, in excerpts of up to `length` seconds with a channel each."""
    sampler = Sampler(clips, label)
    target_hop_count = to_frames(
        min(seconds, sampler.seconds * (MAX_REUSE_COUNT if channel else 1))
    )
    hop_counts = np.minimum(
        [len(region.samples) // HOP for region in sampler.regions], to_frames(length)
    )
    # Rounding the running total gives each region its share, with less variance than random draws.
    target_counts = np.cumsum(target_hop_count * sampler.probabilities / hop_counts)
    counts = np.diff(
        np.ceil(target_counts * max(1, 1 / target_counts[-1]) - rng.random()), prepend=0
    ).astype(int)
    has_signal = False
    for region, hop_count, count in zip(sampler.regions, hop_counts, counts, strict=True):
        for position in (np.arange(count) + rng.random(count)) / max(count, 1):
            start = int(position * (len(region.active) - hop_count))
            samples = to_floats(region.samples[start * HOP : (start + hop_count) * HOP])
            active = region.active[start : start + hop_count] & (
                np.arange(hop_count) >= WARM_UP_FRAME_COUNT
            )
            if active.any():
                has_signal = True
                samples = channel.apply(samples, rng) if channel else samples
                yield TrainingExcerpt(samples, active, region.clip.group)
    require(has_signal, f"the audio of class {label!r} is silent")
