"""The interface of the pipeline's consumers."""

from collections.abc import Sequence
from typing import NamedTuple

from linesift_reference.frames import Frames
from linesift_reference.signals import Samples

from ..progress.events import Progress
from ..progress.timeline import Interval
from .segments import Segment


class ChannelProgress(NamedTuple):
    channel: int
    event: Progress


class Sink:
    """Callbacks that receive each block's samples, frames, segments and progress, in that order."""

    needs_segments = True  # the pipeline skips the stages that no sink needs
    needs_progress = False  # for `on_progress` and `on_timelines`
    needs_mfcc = False
    needs_unfiltered_frames = False  # those of a plain `Stream`: no echo suppression or its delay

    def on_samples(self, block: Samples) -> None:
        """`block` is int16 samples x channels, at the recording's sample rate."""

    def on_frames(self, frames: Sequence[Frames]) -> None:
        """`frames` has one non-empty item per channel."""

    def on_segments(self, segments: list[Segment]) -> None:
        """`segments` are the newly finalised segments; the list may be empty."""

    def on_progress(self, events: list[ChannelProgress]) -> None:
        """`events` are the newly recognised events; the list may be empty."""

    def on_timelines(self, timelines: list[list[Interval]]) -> None:
        """Called once, before `finish`, with each channel's timeline."""

    def finish(self, duration: float) -> None:
        """Called at the end of the audio; `duration` is in seconds."""


class SegmentCollector(Sink):
    def __init__(self) -> None:
        self._segments: list[Segment] = []

    def on_segments(self, segments: list[Segment]) -> None:
        self._segments += segments

    @property
    def segments(self) -> list[Segment]:
        """Sorted by channel, then by time."""
        return sorted(self._segments, key=lambda segment: segment.channel)
