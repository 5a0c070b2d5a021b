"""Prepares the training and test recordings for the experiments of paper A."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from linesift_reference.clips import Clip
from linesift_reference.features.activity import Flags
from linesift_reference.model.labels import MAIN_LABELS
from linesift_reference.signals import HOP, RATE, Floats
from linesift_reference.simulation.channel import Channel
from linesift_reference.simulation.excerpts import WARM_UP_FRAME_COUNT
from linesift_reference.simulation.levels import detect_active_hops

TRAINING_MINUTES = {"speech": 6.0, "music": 4.75, "song": 6.6}
SPEAKER_COUNT = 6
# Length limits of a recording, which is the unit of channel simulation and mean normalisation.
MAX_SAMPLE_COUNT, MIN_SAMPLE_COUNT = 20 * RATE, 2 * RATE

type Tables = Iterator[tuple[str, str]]


class Recording(NamedTuple):
    samples: Floats
    label: str
    style: str
    group: str
    score_mask: Flags  # per frame; False in pauses and during the warm-up


def split_into_recordings(clips: Sequence[Clip]) -> list[Recording]:
    recordings = []
    for clip in clips:
        for start, end, label in clip.spans:
            samples = clip.samples[round(start * RATE) : round(end * RATE)]
            if label in MAIN_LABELS and len(samples) >= MIN_SAMPLE_COUNT:
                for excerpt in np.array_split(samples, -(-len(samples) // MAX_SAMPLE_COUNT)):
                    score_mask = detect_active_hops(excerpt)
                    score_mask[:WARM_UP_FRAME_COUNT] = False
                    excerpt = excerpt[: len(score_mask) * HOP]
                    recordings.append(Recording(excerpt, label, clip.style, clip.group, score_mask))
    return recordings


def draw_training_set(pool: list[Recording], seed: int) -> tuple[list[Recording], list[Recording]]:
    """Return the paper's 17-minute training set, and held-out recordings of the same groups.

    Per class, there are at most twice as many held-out recordings as training recordings.
    """
    rng = np.random.default_rng(seed)
    training: list[Recording] = []
    held_out: list[Recording] = []
    for label, minutes in TRAINING_MINUTES.items():
        candidates = [pool[i] for i in rng.permutation(len(pool)) if pool[i].label == label]
        sample_counts: Counter[str] = Counter()
        for recording in candidates:
            sample_counts[recording.group] += len(recording.samples)
        if label == "speech":  # prefer speakers with at least 80 s of audio
            groups = sorted(
                rng.permutation(list(sample_counts)),
                key=lambda group: sample_counts[group] < 80 * RATE,
            )
            candidates = [
                recording for recording in candidates if recording.group in groups[:SPEAKER_COUNT]
            ]
        counters = {group: itertools.count() for group in sample_counts}  # interleave the groups
        ranks = [next(counters[recording.group]) for recording in candidates]
        candidates = [candidates[i] for i in np.argsort(ranks, kind="stable")]
        selected_count = (
            np.searchsorted(
                np.cumsum([len(recording.samples) for recording in candidates]), minutes * 60 * RATE
            )
            + 1
        )
        training += candidates[:selected_count]
        training_groups = {recording.group for recording in candidates[:selected_count]}
        held_out += [
            recording
            for recording in candidates[selected_count:]
            if recording.group in training_groups
        ][: 2 * selected_count]
    return training, held_out


def apply_channels(
    recordings: Sequence[Recording], get_seed: Callable[[int, Recording], Sequence[int]]
) -> Iterator[Recording]:
    """Apply a simulated channel. Equal `get_seed` values give the same room, handset and level."""
    for index, recording in enumerate(recordings):
        rng = np.random.default_rng(get_seed(index, recording))
        yield recording._replace(samples=Channel().apply(recording.samples, rng))


def apply_random_channels(recordings: Sequence[Recording], seed: int) -> Iterator[Recording]:
    return apply_channels(recordings, lambda index, _: (seed, index))


def format_table(header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> str:
    """Format a Markdown table. Numeric cells are fractions, printed as percentages."""
    cells = [
        [cell if isinstance(cell, str) else f"{100 * cell:.1f}" for cell in row] for row in rows
    ]
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def format_percentages(fractions: Iterable[float], separator: str = "/") -> str:
    return separator.join(f"{100 * fraction:.1f}" for fraction in fractions)
