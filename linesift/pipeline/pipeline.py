"""Pushes recordings into sinks: resampler, echo suppressor, stream, segmenter, progress tracker."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from heapq import merge
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linesift_reference.errors import OptionError, require
from linesift_reference.signals import RATE, to_pcm

from ..audio.headerless import HeaderlessFormat
from ..audio.reader import Audio, FilePath, open_audio
from ..common.keywords import split_names
from ..common.messages import emit_warning
from ..progress.events import Progress
from ..progress.tracker import ProgressTracker
from ..stock import ModelLike
from ..stream import Stream
from .blocks import BlockStream
from .resampler import Resampler
from .segments import Segmenter
from .sink import ChannelProgress, Sink


class Pipeline:
    """The options of a run, validated before any audio is read. Thread-safe."""

    def __init__(
        self, model: ModelLike, headerless: HeaderlessFormat, mix: bool, **options: Any
    ) -> None:
        """`options` are passed to `Stream`."""
        headerless.check()
        self.model = Stream(model, **options).model
        self._headerless, self._mix, self._options = headerless, mix, options

    def open(self, path: FilePath) -> AbstractContextManager[Audio]:
        return open_audio(path, self._headerless, mix=self._mix)

    def run(self, audio: Audio, sinks: Sequence[Sink]) -> None:
        channels = range(audio.channel_count)
        needs_segments = any(sink.needs_segments for sink in sinks)
        needs_progress = any(sink.needs_progress for sink in sinks)
        needs_mfcc = needs_progress or any(sink.needs_mfcc for sink in sinks)
        streams = [BlockStream(self.model, mfcc=needs_mfcc, **self._options) for _ in channels]
        segmenters = [
            Segmenter(self.model, channel, live=audio.live)
            for channel in channels
            if needs_segments
        ]
        trackers = [ProgressTracker(self.model) for _ in channels if needs_progress]
        has_frames = False
        for legs in _read_legs(audio, sinks):
            results = map(BlockStream.push, streams, legs, strict=True)
            if not (blocks := [block for block in results if block is not None]):
                continue
            has_frames = True
            segments = [
                segment
                for channel, segmenter in enumerate(segmenters)
                for segment in segmenter.push(blocks[channel])
            ]
            events = _merge_events(
                tracker.push(blocks[channel].samples, blocks[channel])
                for channel, tracker in enumerate(trackers)
            )
            for sink in sinks:
                sink.on_frames(blocks)
                sink.on_segments(segments)
                sink.on_progress(events)
        if not has_frames:
            emit_warning(f"{audio.name}: shorter than one 10 ms frame, so it has no label")
        duration = audio.duration
        segments = [segment for segmenter in segmenters for segment in segmenter.finish(duration)]
        events = _merge_events(tracker.finish() for tracker in trackers)
        for sink in sinks:
            sink.on_segments(segments)
            sink.on_progress(events)
            sink.on_timelines([tracker.timeline for tracker in trackers])
            sink.finish(duration)

    def resolve_classes(self, keep: str | Sequence[str]) -> list[str]:
        """Return the model's spelling of each class in the comma-separated list(s) `keep`."""
        classes = self.model.classes
        canonical_names = {name.casefold(): name for name in classes}
        canonical_names |= {name: name for name in classes}
        class_lists = [keep] if isinstance(keep, str) else keep
        names = [name for text in class_lists for name in split_names(str(text), classes)]
        selected_classes = [
            canonical_names.get(name) or canonical_names.get(name.casefold(), "") for name in names
        ]
        require(
            selected_classes and all(selected_classes),
            f"keep must list classes of this model ({', '.join(classes)}), not {keep!r}",
            OptionError,
        )
        return selected_classes

    def serialise_settings(self, **extra_settings: Any) -> str:
        """Return every setting that affects results, as JSON for an output directory's journal."""
        settings = self._options | self._headerless._asdict() | extra_settings
        settings |= {"model": self.model.hash, "mix": self._mix, "bias": settings["bias"] or {}}
        settings = {name: value for name, value in settings.items() if value is not None}
        return json.dumps(settings, sort_keys=True)


def _read_legs(audio: Audio, sinks: Sequence[Sink]) -> Iterator[Sequence[NDArray[np.int16]]]:
    """Pass the native blocks to `sinks`, and yield each channel's 8 kHz samples without echo."""
    channels = range(audio.channel_count)
    resamplers = [Resampler(audio.sample_rate) for _ in channels if audio.sample_rate != RATE]
    echo_suppressor = None
    if audio.channel_count == 2 and not any(sink.needs_unfiltered_frames for sink in sinks):
        from .echo import EchoSuppressor

        echo_suppressor = EchoSuppressor()
    for block in map(to_pcm, audio.read_native_blocks()):
        for sink in sinks:
            sink.on_samples(block)
        legs = list(block.T)
        if resamplers:
            legs = list(map(Resampler.push, resamplers, legs, strict=True))
        yield echo_suppressor.push(legs) if echo_suppressor else legs
    if echo_suppressor:
        yield echo_suppressor.finish()


def _merge_events(events_by_channel: Iterable[list[Progress]]) -> list[ChannelProgress]:
    """Interleave the channels by time. Each channel's own order is preserved."""
    channel_lists = [
        [ChannelProgress(channel, event) for event in events]
        for channel, events in enumerate(events_by_channel)
        if events
    ]
    return list(merge(*channel_lists, key=lambda item: item.event.time))
