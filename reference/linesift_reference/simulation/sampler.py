"""Random excerpts of each class, cut from labelled clips."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator

from ..clips import Clip, Span
from ..errors import require
from ..model.labels import NOISE, SILENCE, SPEECH
from ..signals import HOP, RATE, Bools, Floats, to_frames
from .distributions import compute_group_probabilities
from .levels import NOMINAL_LEVEL, close_short_pauses, detect_active_hops, scale_to_level
from .recorded_calls import is_recorded_call

MIN_REGION_SECONDS = 0.3
MAX_JOINED_PAUSE_SECONDS = 2.0
MAX_UNLABELLED_GAP_SECONDS = 0.05  # between two spans that count as adjacent


@dataclass(frozen=True, eq=False)
class LabelledRegion:
    """A contiguous region of one class. Speech includes its labelled pauses."""

    clip: Clip
    spans: Sequence[Span]

    @cached_property
    def samples(self) -> Floats:
        start, end = (round(time * RATE) for time in (self.spans[0].start, self.spans[-1].end))
        samples = self.clip.samples[start:end]
        return samples[: len(samples) // HOP * HOP]

    @cached_property
    def active(self) -> Bools:
        """For each hop: neither the labels nor the level put it in a pause."""
        labelled = np.zeros(len(self.samples) // HOP, bool)
        for start, end, _ in self.spans:
            labelled[slice(*(to_frames(time - self.spans[0].start) for time in (start, end)))] = 1
        return close_short_pauses(detect_active_hops(self.samples) & labelled)


class Excerpt(NamedTuple):
    samples: Floats
    active: Bools  # for each hop: not a pause
    clip: Clip  # the source of its first samples


def _find_regions(clip: Clip, label: str) -> Iterator[LabelledRegion]:
    spans: list[Span] = []
    covered_end = 0.0  # of the spans and the pauses after them
    for span in clip.spans:
        is_adjacent = label == SPEECH and span.start <= covered_end + MAX_UNLABELLED_GAP_SECONDS
        if span.label == label:
            if spans and not (
                is_adjacent and span.start - spans[-1].end <= MAX_JOINED_PAUSE_SECONDS
            ):
                yield LabelledRegion(clip, spans)
                spans = []
            spans.append(span)
            covered_end = span.end
        elif is_adjacent and span.label in (SILENCE, NOISE):
            covered_end = span.end
    if spans:
        yield LabelledRegion(clip, spans)


class Sampler:
    """Draws excerpts of one class."""

    def __init__(self, clips: Sequence[Clip], label: str) -> None:
        self.regions = [
            region
            for clip in clips
            for region in _find_regions(clip, label)
            if len(region.samples) >= MIN_REGION_SECONDS * RATE and region.samples.any()
        ]
        require(
            self.regions, f"class {label!r} has no span of {MIN_REGION_SECONDS} s with a signal"
        )
        self._groups: dict[str, list[LabelledRegion]] = defaultdict(list)
        for region in self.regions:
            self._groups[region.clip.group].append(region)
        lengths = [len(region.samples) for region in self.regions]
        groups = [region.clip.group for region in self.regions]
        self.probabilities = compute_group_probabilities(lengths, groups)
        self.seconds = sum(lengths) / RATE

    def draw_excerpt(self, hop_count: int, rng: Generator, speed: float = 1.0) -> Excerpt:
        """From one group, at the nominal level. A `speed` above 1 also raises the pitch."""
        region = self.regions[rng.choice(len(self.regions), p=self.probabilities)]
        clip, group_regions = region.clip, self._groups[region.clip.group]
        sample_parts: list[Floats] = []
        active_parts: list[Bools] = []
        remaining_hop_count = int(hop_count * speed) + 2
        # Only the first region starts at a random hop, so that no later word is cut in two.
        region_hop_count = len(region.active)
        max_start = max(region_hop_count - remaining_hop_count, region_hop_count // 4)
        start = int(rng.integers(max_start + 1))
        while remaining_hop_count > 0:
            samples = region.samples[start * HOP :][: remaining_hop_count * HOP]
            sample_parts.append(samples - samples.mean())
            active_parts.append(region.active[start:][:remaining_hop_count])
            remaining_hop_count -= len(active_parts[-1])
            region, start = group_regions[rng.integers(len(group_regions))], 0
        samples = np.concatenate(sample_parts, dtype=np.float32)
        if speed != 1:
            samples = soxr.resample(samples, RATE * speed, RATE, "LQ")
        source_hops = ((np.arange(hop_count) + 0.5) * speed).astype(int)
        active = close_short_pauses(np.concatenate(active_parts)[source_hops])
        samples = scale_to_level(samples[: hop_count * HOP], NOMINAL_LEVEL, active)
        return Excerpt(samples, active, clip)


def build_samplers(clips: Sequence[Clip], classes: Sequence[str]) -> dict[str, Sampler]:
    """For each of `classes` that has audio. The pauses of real calls are nearly silent, and would
    be amplified to the nominal level, so they serve as noise only if there is no other."""
    samplers = {}
    for label in classes:
        class_clips = [clip for clip in clips if any(span.label == label for span in clip.spans)]
        if label == NOISE:
            class_clips = [c for c in class_clips if not is_recorded_call(c)] or class_clips
        if class_clips:
            samplers[label] = Sampler(class_clips, label)
    return samplers
