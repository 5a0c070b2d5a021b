"""Formats with one JSON line per event, written without buffering."""

import json
from collections.abc import Sequence

from linesift_reference.frames import Event, Frames

from ..pipeline.sink import ChannelProgress
from ..progress.events import Progress
from .writer import Writer


class _JsonLineWriter(Writer):
    needs_segments = False

    def write_event(self, channel: int, event: Event | Progress) -> None:
        fields = {"file": self.context.source.path, "channel": channel, **event._asdict()}
        self.context.write(json.dumps(fields) + "\n")


class EventWriter(_JsonLineWriter):
    """Writes the changes of the steady label."""

    suffix = ".events.jsonl"
    needs_unfiltered_frames = True

    def on_frames(self, frames: Sequence[Frames]) -> None:
        events = [
            (channel, event)
            for channel, channel_frames in enumerate(frames)
            for event in channel_frames.events
        ]
        for channel, event in sorted(events, key=lambda pair: pair[1].time):
            self.write_event(channel, event)


class ProgressWriter(_JsonLineWriter):
    """Writes the events of `CallMonitor`."""

    suffix = ".progress.jsonl"
    needs_progress = True

    def on_progress(self, events: list[ChannelProgress]) -> None:
        for channel, event in events:
            self.write_event(channel, event)
