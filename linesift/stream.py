"""Streaming classification of one channel."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Literal, get_args

from linesift_codegen.engine.host import FixedEngine, push_packet
from linesift_codegen.quantise.tables import FixedPointUnsupportedError
from linesift_reference.engine import Engine, FloatEngine
from linesift_reference.errors import OptionError, require, require_in_range
from linesift_reference.frames import Frames
from linesift_reference.model.model import Model
from linesift_reference.signals import RATE, Samples, to_pcm

from .audio.packets import Packet, PacketDecoder
from .common.keywords import convert_numpy_options, to_builtin
from .common.options import Option
from .pipeline.resampler import MAX_RATE, MIN_RATE, Resampler
from .stock import ModelLike, load_model

__all__ = ["ENGINE_NAMES", "BaseStream", "EngineName", "Packet", "Stream"]

type EngineName = Literal["fixed", "float"]
ENGINE_NAMES = get_args(EngineName.__value__)
MAX_SKIP_SECONDS = 3600


class BaseStream:
    """The options and the state of one channel.

    `rate` is the sample rate in Hz, and `encoding` the sample format of byte input. `mfcc=False`
    omits the cepstra, for speed. `engine` defaults to "fixed" (the C runtime) if it supports the
    model. `bias` maps class names to logit offsets in nats. `hangover` (seconds) and
    `silence_level` (dBov) override the model's settings.
    """

    @convert_numpy_options
    def __init__(
        self,
        model: ModelLike = "default",
        *,
        rate: int = RATE,
        encoding: str | None = None,
        mfcc: bool = True,
        engine: Annotated[
            EngineName | None,
            Option("the device's fixed-point C (the default), or the float reference"),
        ] = None,
        bias: Annotated[
            Mapping[str, float] | None,
            Option("favour a class, as in speech=1; may be repeated", "CLASS=NATS"),
        ] = None,
        hangover: float | None = None,
        silence_level: Annotated[
            float | None, Option("audio below this level is silence", "DBOV")
        ] = None,
    ) -> None:
        self.rate = int(rate) if isinstance(rate, float) and rate % 1 == 0 else rate
        require_in_range("the sample rate", self.rate, MIN_RATE, MAX_RATE)
        self._resampler = None if self.rate == RATE else Resampler(self.rate)
        self._decoder = PacketDecoder(encoding, self._resampler and self._resampler.state)
        self._converter_address = self._decoder.converter_address
        self.model = load_model(model)
        configured_model = _override_settings(self.model, hangover, silence_level)
        self._engine = _create_engine(configured_model, engine, bias, mfcc)

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels, in the order of the columns of `Frames.scores`."""
        return self.model.classes

    @property
    def time(self) -> float:
        """The seconds of audio pushed or skipped since the start or the last `reset`."""
        return self._engine.sample_count / RATE

    def reset(self) -> None:
        """Clear the signal state. The options are unchanged."""
        for component in (self._decoder, self._resampler, self._engine):
            if component:
                component.reset()

    def _convert(self, packet: Packet) -> Samples:
        """Return the samples of `packet` at 8 kHz."""
        samples = self._decoder.decode_packet(packet)
        return self._resampler.push(to_pcm(samples)) if self._resampler else samples

    def _convert_lost_count(self, count: int | None, samples: int | None) -> int:
        """Return the number of lost samples at 8 kHz."""
        require(count is None or samples is None, "skip takes count or samples, not both")
        sample_count = to_builtin(samples if count is None else count)
        require_in_range(
            "the number of lost samples", sample_count, 0, MAX_SKIP_SECONDS * self.rate
        )
        return self._resampler.skip(sample_count) if self._resampler else sample_count


class Stream(BaseStream):
    """Classifies audio incrementally, with one frame per 10 ms."""

    def push(self, samples: Packet) -> Frames:
        """Process `samples` of any length: bytes in `encoding`, int16, or floats in [-1, 1]."""
        engine = self._engine
        if type(engine) is not FixedEngine:
            return engine.push(self._convert(samples))
        # Fast path: FixedEngine.push inlined, without validation in NumPy.
        result = push_packet(self._converter_address, samples, engine.address)
        if result is None:
            return engine.push(self._decoder.decode_packet(samples), self._converter_address)
        rows, frame_offset, has_events = result
        return Frames(rows, engine.layout, frame_offset, has_events)

    def skip(self, count: int | None = None, *, samples: int | None = None) -> Frames:
        """Advance the clock by `count` lost samples at `rate`. They are treated as a pause.

        `samples` is an alias of `count`.
        """
        return self._engine.skip(self._convert_lost_count(count, samples))


@lru_cache(maxsize=16)  # streams with the same settings then share one quantised model
def _override_settings(model: Model, hangover: float | None, silence_level: float | None) -> Model:
    if hangover is not None:
        model = model.with_hangover(hangover)
    if silence_level is not None:
        model = replace(model, silence_level=silence_level)
    return model


def _create_engine(
    model: Model, engine_name: str | None, bias: Mapping[str, float] | None, mfcc: bool
) -> Engine:
    if bias is not None and not isinstance(bias, Mapping):
        raise OptionError(f"bias maps classes to nats, as in {{'speech': 1.0}}, not {bias!r}")
    if engine_name not in (None, *ENGINE_NAMES):
        raise OptionError(f"engine must be {' or '.join(ENGINE_NAMES)}, not {engine_name!r}")
    if engine_name != "float":
        try:
            return FixedEngine(model, bias, mfcc=mfcc)
        except FixedPointUnsupportedError:
            if engine_name:
                raise
    return FloatEngine(model, bias, mfcc=mfcc)
