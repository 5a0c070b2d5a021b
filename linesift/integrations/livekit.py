"""A voice activity detector for LiveKit Agents."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from livekit import rtc
from livekit.agents import NOT_GIVEN, NotGivenOr, vad
from livekit.agents.utils import is_given

from linesift_reference.errors import OptionError, require

from ..stock import ModelLike
from .detector import DEFAULT_MODEL, WINDOWS_PER_SECOND, Detector, EventRouter, load_detector_model
from .livekit_segments import Options, SpeechSegmenter

__all__ = ["VAD", "VADStream"]

HYSTERESIS = 0.15  # from the activation threshold down to the default deactivation threshold


class VAD(vad.VAD):
    """Replaces `livekit.agents.inference.VAD`, with the same defaults. Times are in seconds.

    Its events are `progress` (a `Progress`), `hold_changed` (a bool) and `label_changed` (an
    `Event`):

        @vad.on("progress")
        def on_progress(event):
            print(event.time, event.kind)

    A session may open several streams on the same audio, so the VAD re-emits only the events of
    its oldest open stream. Use one VAD for each session, or listen to each stream.
    """

    def __init__(
        self,
        *,
        model: ModelLike = DEFAULT_MODEL,
        min_speech_duration: float = 0.05,
        min_silence_duration: float = 0.25,
        prefix_padding_duration: float = 0.5,
        max_buffered_speech: float = 60.0,
        activation_threshold: float = 0.5,
        deactivation_threshold: NotGivenOr[float] | None = NOT_GIVEN,
    ) -> None:
        super().__init__(capabilities=vad.VADCapabilities(update_interval=1 / WINDOWS_PER_SECOND))
        self._model = load_detector_model(model)
        if deactivation_threshold is None or not is_given(deactivation_threshold):
            deactivation_threshold = max(activation_threshold - HYSTERESIS, 0.01)
        self._options = Options(
            min_speech_duration,
            min_silence_duration,
            prefix_padding_duration,
            max_buffered_speech,
            activation_threshold,
            deactivation_threshold,
        )
        self._router = EventRouter()  # outlives the streams, which an agent handoff replaces
        self._open_streams: list[VADStream] = []  # oldest first

    @classmethod
    def load(
        cls,
        *,
        min_silence_duration: float = 0.55,
        sample_rate: Literal[8000, 16000] = 16000,
        force_cpu: bool = True,
        **options: Any,
    ) -> VAD:
        """Replace `silero.VAD.load`, whose `min_silence_duration` has a longer default.

        `sample_rate` and `force_cpu` have no effect: inference always runs at 8 kHz on the CPU.
        """
        require(
            sample_rate in (8000, 16000),
            f"sample_rate must be 8000 or 16000, not {sample_rate!r}",
            OptionError,
        )
        return cls(min_silence_duration=min_silence_duration, **options)

    @property
    def model(self) -> str:
        return self._model.hash

    @property
    def provider(self) -> str:
        return "linesift"

    @property
    def min_silence_duration(self) -> float:
        """LiveKit checks that this leaves its turn detector enough time."""
        return self._options.min_silence_duration

    @property
    def is_on_hold(self) -> bool:
        return self._router.is_on_hold

    def stream(self) -> VADStream:
        return VADStream(self)

    def update_options(self, **changes: NotGivenOr[float]) -> None:
        """Change any constructor option except `model`, also in the open streams."""
        self._options = _replace_options(self._options, changes)
        for stream in self._open_streams:
            stream.update_options(**changes)


class VADStream(vad.VADStream, rtc.EventEmitter[str]):
    def __init__(self, parent: VAD) -> None:
        vad.VADStream.__init__(self, parent)
        rtc.EventEmitter.__init__(self)
        self._parent, self._options, self._router = parent, parent._options, EventRouter()
        self._detector: Detector | None = None
        self._segmenter: SpeechSegmenter | None = None
        self._correlations = np.zeros(0)  # of each channel with the first, so far
        parent._open_streams.append(self)
        self._task.add_done_callback(lambda _: parent._open_streams.remove(self))

    def push_frame(self, frame: rtc.AudioFrame) -> None:
        super().push_frame(frame if frame.num_channels == 1 else self._downmix_frame(frame))

    def update_options(self, **changes: NotGivenOr[float]) -> None:
        """Like `VAD.update_options`, for this stream only."""
        self._options = _replace_options(self._options, changes)

    async def _main_task(self) -> None:
        async for frame in self._input_ch:
            if isinstance(frame, rtc.AudioFrame):
                self._process_frame(frame)
            else:
                self._segmenter = None
                # A session flushes in mid-call, and must not lose the announcements of a hold.
                if self._detector and not self._detector.has_been_on_hold:
                    self._detector.restart(self._detector.sample_rate)
            self._emit_call_events()
        if self._detector:
            self._detector.restart(self._detector.sample_rate)  # releases the pending events
            self._emit_call_events()

    def _process_frame(self, frame: rtc.AudioFrame) -> None:
        self._detector = self._detector or Detector(self._parent._model, frame.sample_rate)
        if frame.sample_rate != self._detector.sample_rate:
            if self._segmenter and self._segmenter.speaking:
                self._event_ch.send_nowait(self._segmenter.end_speech())
            self._segmenter = None
            self._detector.restart(frame.sample_rate)
        self._detector.skip_gap(frame.samples_per_channel)
        self._segmenter = self._segmenter or SpeechSegmenter(self._detector)
        for event in self._segmenter.push(frame, self._options):
            self._event_ch.send_nowait(event)

    def _emit_call_events(self) -> None:
        for event in self._detector.pop_events() if self._detector else ():
            for name, argument in self._router.route_event(event):
                self.emit(name, argument)
            if self._parent._open_streams[0] is self:
                for name, argument in self._parent._router.route_event(event):
                    self._parent.emit(name, argument)

    def _downmix_frame(self, frame: rtc.AudioFrame) -> rtc.AudioFrame:
        """Average the channels. Unlike LiveKit's downmix, invert those that would cancel."""
        channel_count, length = frame.num_channels, frame.samples_per_channel
        samples = np.array(frame.data[: length * channel_count], float).reshape(-1, channel_count)
        if len(self._correlations) != channel_count:
            self._correlations = np.zeros(channel_count)
        if length:
            self._correlations += (samples[:, 0] - samples[:, 0].mean()) @ samples
        mono = samples @ np.copysign(1 / channel_count, self._correlations)
        data = np.minimum(mono, np.iinfo(np.int16).max).astype(np.int16).tobytes()
        return rtc.AudioFrame(data, frame.sample_rate, 1, length)


def _replace_options(options: Options, changes: dict[str, NotGivenOr[float]]) -> Options:
    return replace(options, **{name: value for name, value in changes.items() if is_given(value)})
