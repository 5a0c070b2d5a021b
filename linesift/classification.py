"""Offline classification of complete recordings."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Annotated

from linesift_reference.errors import require
from linesift_reference.signals import Samples

from .audio.headerless import UNSPECIFIED_FORMAT, HeaderlessFormat
from .audio.reader import Audio, FilePath, wrap_samples
from .common.keywords import convert_numpy_options
from .common.options import Option
from .pipeline.pipeline import Pipeline
from .pipeline.segments import Segment
from .pipeline.sink import SegmentCollector
from .stock import ModelLike
from .stream import EngineName


@dataclass(frozen=True)
class Result:
    file: str | None  # None for an array
    duration: float  # seconds
    model: str  # the model's hash
    segments: list[Segment]  # sorted by channel, then time; contiguous within a channel

    @property
    def seconds(self) -> dict[str, float]:
        """Total seconds per label over all channels, in descending order."""
        totals: dict[str, float] = {}
        for start, end, label, _, _ in self.segments:
            totals[label] = totals.get(label, 0.0) + end - start
        return {
            label: round(totals[label], 6)
            for label in sorted(totals, key=lambda name: -totals[name])
        }


@convert_numpy_options
def classify(
    source: FilePath | Samples,
    *,
    rate: int | None = None,
    model: ModelLike = "default",
    engine: EngineName | None = None,
    bias: Mapping[str, float] | None = None,
    silence_level: float | None = None,
    mix: Annotated[bool, Option("join the channels before labelling")] = False,
    encoding: str | None = None,
    channels: int | None = None,
) -> Result:
    """Classify `source`: a file, or an array of samples (or samples x channels) at `rate`.

    Channels are classified separately unless `mix` downmixes them. With two channels, the echo of
    each is first removed from the other. `encoding`, `rate` and `channels` describe a headerless
    file. The other options are those of `Stream`.
    """
    options = {"engine": engine, "bias": bias, "silence_level": silence_level}
    audio_context: AbstractContextManager[Audio]
    if isinstance(source, str | os.PathLike):
        pipeline = Pipeline(model, HeaderlessFormat(encoding, rate, channels), mix, **options)
        file, audio_context = os.fspath(source), pipeline.open(source)
    else:
        require(
            encoding is None and channels is None,
            f"encoding={encoding!r} and channels={channels!r} are for files only",
        )
        pipeline = Pipeline(model, UNSPECIFIED_FORMAT, mix, **options)
        file, audio_context = None, nullcontext(wrap_samples(source, rate, mix=mix))
    collector = SegmentCollector()
    with audio_context as audio:
        pipeline.run(audio, [collector])
    return Result(file, audio.duration, pipeline.model.hash, collector.segments)
