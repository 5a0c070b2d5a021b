"""Selects the training data: classes, class pooling and held-out groups."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from linesift_reference.clips import Clip
from linesift_reference.errors import require
from linesift_reference.model.labels import SILENCE
from linesift_reference.model.limits import MAX_CLASSES

from ..common.keywords import split_names
from ..common.messages import emit_warning

MIN_CLASS_SECONDS = 4.0
MAX_IMBALANCE_RATIO = 50  # largest to smallest class duration; a higher ratio causes a warning


def sum_seconds_by_class(clips: Iterable[Clip]) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for clip in clips:
        for start, end, label in clip.spans:
            if label != SILENCE:
                seconds[label] += end - start
    return dict(seconds)


def describe_classes(clips: Sequence[Clip]) -> dict[str, tuple[float, set[str]]]:
    """Return the duration in seconds and the set of groups of each class."""
    groups: dict[str, set[str]] = defaultdict(set)
    for clip in clips:
        for span in clip.spans:
            groups[span.label].add(clip.group)
    return {
        name: (seconds, groups[name])
        for name, seconds in sorted(sum_seconds_by_class(clips).items())
    }


def list_candidate_labels(requested_classes: str | Sequence[str]) -> list[str]:
    """Return every substring of `requested_classes` that may be a label, before data is read."""
    items = (
        [requested_classes, *split_names(requested_classes)]
        if isinstance(requested_classes, str)
        else requested_classes
    )
    return [name for item in items for name in (item, *item.split("+"))]


def parse_classes(
    requested_classes: str | Sequence[str], available_labels: Iterable[str]
) -> dict[str, str]:
    """Map `available_labels` to `requested_classes`. "speech,music+song" pools song into music."""
    labels = {label.casefold(): label for label in available_labels}
    classes: dict[str, str] = {}
    for item in (
        split_names(requested_classes, labels.values())
        if isinstance(requested_classes, str)
        else requested_classes
    ):
        normalised_item = item.strip().casefold()
        names = (
            [normalised_item]
            if normalised_item in labels
            else [name.strip() for name in normalised_item.split("+")]
        )
        for name in names:
            require(name != SILENCE, f"{SILENCE} is detected by signal level, and is never trained")
            require(name in labels, f"the data has no {name!r}, only {', '.join(labels.values())}")
            require(labels[name] not in classes, f"classes lists {name!r} twice")
            classes[labels[name]] = labels[names[0]]
    return classes


def relabel_clips(clips: Iterable[Clip], classes: Mapping[str, str]) -> list[Clip]:
    """Map span labels through `classes`, and keep silence, which marks the pauses for a net.
    Drop other spans, and clips without a span of any class."""
    relabelled_clips, new_labels = [], {**classes, SILENCE: SILENCE}
    for clip in clips:
        spans = tuple(
            span._replace(label=new_labels[span.label])
            for span in clip.spans
            if span.label in new_labels
        )
        if any(span.label != SILENCE for span in spans):
            relabelled_clips.append(replace(clip, spans=spans))
    return relabelled_clips


def check_classes(classes: Collection[str], *, min_class_count: int) -> None:
    require(
        len(classes) >= min_class_count,
        f"too few classes: the data has only {', '.join(classes) or SILENCE}, and training needs "
        f"two classes besides {SILENCE}",
    )
    require(
        len(classes) < MAX_CLASSES,
        f"the data has {len(classes)} classes ({', '.join(list(classes)[:3])}...), and the maximum "
        f"is {MAX_CLASSES - 1}; select a subset with --classes",
    )
    for name in classes:
        require(name.isprintable(), f"the class {name!a} has a non-printable character in its name")


def check_class_durations(
    clips: Sequence[Clip], classes: Iterable[str], inherited_classes: Collection[str] = ()
) -> None:
    """Require enough audio of each class. In fine-tuning, `inherited_classes` may be rare."""
    seconds = dict.fromkeys(classes, 0.0) | sum_seconds_by_class(clips)
    rare_classes = _find_rare_classes(seconds, inherited_classes)
    seconds = {name: value for name, value in seconds.items() if name not in rare_classes}
    smallest_class = min(seconds, key=seconds.__getitem__)
    largest_class = max(seconds, key=seconds.__getitem__)
    require(
        seconds[smallest_class] >= MIN_CLASS_SECONDS,
        f"too little data: {smallest_class} has {seconds[smallest_class]:.1f} s, and the minimum "
        f"per class is {MIN_CLASS_SECONDS:g} s; add audio, or exclude the class with --classes",
    )
    is_imbalanced = seconds[largest_class] > MAX_IMBALANCE_RATIO * seconds[smallest_class]
    if is_imbalanced and smallest_class not in inherited_classes:
        emit_warning(
            f"imbalanced classes: {seconds[largest_class]:.0f} s of {largest_class}, "
            f"{seconds[smallest_class]:.0f} s of {smallest_class}"
        )


def _find_rare_classes(
    seconds: Mapping[str, float], inherited_classes: Collection[str]
) -> set[str]:
    """Return the inherited classes with too little audio to split, except the largest class."""
    return {
        name
        for name, value in seconds.items()
        if name in inherited_classes and value < min(2 * MIN_CLASS_SECONDS, max(seconds.values()))
    }


def select_held_out_groups(
    clips: Sequence[Clip],
    fraction: float,
    facet: str,
    seed: int,
    inherited_classes: Collection[str] = (),
) -> set[str]:
    """Return the groups or handsets (`facet`) to hold out.

    They contain about `fraction` of each class's duration, and at most half of it. A rare class
    among `inherited_classes` is not balanced, or one beep in each call would keep every call in.
    """
    rare_classes = _find_rare_classes(sum_seconds_by_class(clips), inherited_classes)
    clips = [
        replace(clip, spans=tuple(span for span in clip.spans if span.label not in rare_classes))
        for clip in clips
    ]
    clips_by_group = defaultdict(list)
    for clip in clips:
        clips_by_group[getattr(clip, facet)].append(clip)
    group_seconds = {
        group: sum_seconds_by_class(clips_by_group[group]) for group in sorted(clips_by_group)
    }
    total_seconds = sum_seconds_by_class(clips)
    held_out_seconds: dict[str, float] = defaultdict(float)
    held_out_groups: set[str] = set()

    def try_hold_out_group(group: str, max_fraction: float) -> None:
        max_seconds = {
            label: min(
                max_fraction * total_seconds[label], total_seconds[label] - MIN_CLASS_SECONDS
            )
            for label in group_seconds[group]
        }
        if all(
            held_out_seconds[label] + group_seconds[group][label] <= limit
            for label, limit in max_seconds.items()
        ):
            held_out_groups.add(group)
            for label, seconds in group_seconds[group].items():
                held_out_seconds[label] += seconds

    for group in np.random.default_rng(seed).permutation(np.array(list(group_seconds), object)):
        if any(
            held_out_seconds[label] < fraction * total_seconds[label]
            for label in group_seconds[group]
        ):
            try_hold_out_group(group, min(1.25 * fraction, 0.5))
    for label in sorted(total_seconds):  # with only a few large groups, fall back to the smallest
        candidate_groups = [group for group in group_seconds if label in group_seconds[group]]
        for group in sorted(candidate_groups, key=lambda group: group_seconds[group][label]):
            if not held_out_seconds[label]:
                try_hold_out_group(group, 0.5)
    if unscored_classes := [
        label for label in sorted(total_seconds) if not held_out_seconds[label]
    ]:
        emit_warning(
            f"no held-out score for {', '.join(unscored_classes)}: too few {facet}s to hold one out"
        )
    return held_out_groups
