"""Ground-truth labels of one channel of a recording, and their conversion to frame indices."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ..clips import Clip, Span
from ..signals import FRAME_RATE

FACETS = ("style", "handset", "group")  # Annotation fields by which metrics can be grouped


class Annotation(NamedTuple):
    """A labelled span with the metadata of its source."""

    start: float  # seconds
    end: float
    label: str
    group: str = ""
    style: str = ""
    handset: str = ""


def collect_annotations(clips: Iterable[Clip]) -> list[Annotation]:
    return [
        Annotation(*span, clip.group, clip.style, clip.handset)
        for clip in clips
        for span in clip.spans
    ]


def to_frame_index(seconds: float) -> int:
    """Return the index of the first frame whose hop midpoint is at or after `seconds`."""
    return max(0, math.ceil(round(seconds * FRAME_RATE, 6) - 0.5))


def to_frame_slice(span: Span | Annotation) -> slice:
    """Return the frames whose hop midpoints are in `span`."""
    return slice(to_frame_index(span.start), to_frame_index(span.end))
