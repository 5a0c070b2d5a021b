"""Labelled audio: the input of training and scoring."""

from dataclasses import dataclass
from typing import NamedTuple

from .signals import Floats


class Span(NamedTuple):
    start: float  # seconds
    end: float
    label: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Clip:
    """One channel of a recording at 8 kHz. Samples outside `spans` are processed but not scored."""

    samples: Floats  # in [-1, 1]
    spans: tuple[Span, ...]  # sorted and non-overlapping
    group: str  # speaker, artist or source
    style: str = ""
    handset: str = ""
