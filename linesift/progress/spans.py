"""Spans of frames: what the live detectors record for the timeline, and set operations on them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Kinds of span, beside those of the events.
RING, DEAD_AIR = "ring", "dead_air"
MUSIC, BEEP = "music", "beep"
TONE = "tone"  # a call progress tone other than ringback
SOUND = "sound"  # anything but noise and silence
REPEATED = "repeated"  # audio that occurred again later


class Span(NamedTuple):
    start: int  # frame index
    end: int
    kind: str


class Recorder:
    """Collects the spans of a call. If it is not enabled, it uses no memory."""

    def __init__(self, is_enabled: bool) -> None:
        self.is_enabled = is_enabled
        self.spans: defaultdict[str, list[Span]] = defaultdict(list)

    def add_span(self, start: int, end: int, kind: str) -> None:
        """A span of kind HOLD marks the frame at which a hold was reported."""
        if not self.is_enabled or end <= start:
            return
        spans = self.spans[kind]
        if spans and spans[-1].start <= start <= spans[-1].end:
            spans[-1] = Span(spans[-1].start, max(end, spans[-1].end), kind)
        else:
            spans.append(Span(start, end, kind))


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _iterate_uncovered_parts(span: Span, mask: list[Span]) -> Iterator[Span]:
    """`mask` is sorted and has no overlaps."""
    start, index = span.start, bisect_left(mask, span.start, key=lambda other: other.end)
    while index < len(mask) and mask[index].start < span.end:
        if mask[index].start > start:
            yield Span(start, mask[index].start, span.kind)
        start, index = max(start, mask[index].end), index + 1
    if start < span.end:
        yield span._replace(start=start)


def subtract_spans(spans: list[Span], others: list[Span]) -> list[Span]:
    mask = merge_spans(others)
    return [part for span in spans for part in _iterate_uncovered_parts(span, mask)]


def split_by_coverage(spans: list[Span], others: list[Span]) -> tuple[list[Span], list[Span]]:
    """Return the `spans` of which `others` cover at most half, and the remaining ones."""
    mask = merge_spans(others)
    groups: tuple[list[Span], list[Span]] = ([], [])
    for span in spans:
        uncovered_count = sum(end - start for start, end, _ in _iterate_uncovered_parts(span, mask))
        groups[2 * uncovered_count < span.end - span.start].append(span)
    return groups
