"""Converts speech probabilities to LiveKit's events, by the rules of LiveKit's own VAD."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from livekit import rtc
from livekit.agents.vad import VADEvent, VADEventType

from linesift_reference.errors import require_in_range
from linesift_reference.signals import RATE

from .detector import Detector


@dataclass(frozen=True)
class Options:
    min_speech_duration: float
    min_silence_duration: float
    prefix_padding_duration: float
    max_buffered_speech: float
    activation_threshold: float
    deactivation_threshold: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require_in_range(name, value, 0.0, 1.0 if name.endswith("threshold") else 86_400.0)


class SpeechSegmenter:
    """Segments the mono audio between two flushes, and buffers the speech."""

    def __init__(self, detector: Detector) -> None:
        self.speaking = False
        self._detector = detector
        self._sample_rate, self._window_length = detector.sample_rate, detector.window_length
        self._pending_audio = bytearray()  # less than a window
        self._speech_audio = bytearray()  # with its prefix padding
        self._window_count = 0
        self._windows_since_transition = 0  # since speech began or ended
        self._voiced_window_count = self._unvoiced_window_count = 0  # of the current run

    def push(self, frame: rtc.AudioFrame, options: Options) -> Iterator[VADEvent]:
        self._pending_audio += frame.data[: frame.samples_per_channel]
        window_bytes = 2 * self._window_length
        while len(self._pending_audio) >= window_bytes:
            window = bytes(self._pending_audio[:window_bytes])
            del self._pending_audio[:window_bytes]
            yield from self._process_window(window, options)

    def end_speech(self) -> VADEvent:
        speech_seconds = self._get_speech_seconds()
        self.speaking, self._windows_since_transition = False, self._unvoiced_window_count
        event = self._build_event(VADEventType.END_OF_SPEECH, bytes(self._speech_audio))
        event.speech_duration = speech_seconds
        return event

    def _process_window(self, window: bytes, options: Options) -> Iterator[VADEvent]:
        start_time = time.perf_counter()
        probability = self._detector.push(window)
        is_voiced = probability >= options.activation_threshold or (
            self.speaking and probability > options.deactivation_threshold
        )
        self._window_count += 1
        self._windows_since_transition += 1
        self._voiced_window_count = self._voiced_window_count + 1 if is_voiced else 0
        self._unvoiced_window_count = 0 if is_voiced else self._unvoiced_window_count + 1
        max_seconds = options.prefix_padding_duration + options.max_buffered_speech
        if len(self._speech_audio) < self._to_byte_count(max_seconds):
            self._speech_audio += window
        event = self._build_event(VADEventType.INFERENCE_DONE, window)
        event.probability, event.inference_duration = probability, time.perf_counter() - start_time
        yield event

        run_seconds = self._to_seconds(self._voiced_window_count or self._unvoiced_window_count)
        if is_voiced and not self.speaking and run_seconds >= options.min_speech_duration:
            self.speaking, self._windows_since_transition = True, self._voiced_window_count
            yield self._build_event(VADEventType.START_OF_SPEECH, bytes(self._speech_audio))
        elif self.speaking and not is_voiced and run_seconds >= options.min_silence_duration:
            yield self.end_speech()
        if not self.speaking and not is_voiced:
            padding_bytes = self._to_byte_count(options.prefix_padding_duration)
            del self._speech_audio[: max(len(self._speech_audio) - padding_bytes, 0)]

    def _get_speech_seconds(self) -> float:
        """Exclude trailing silence: LiveKit interrupts the agent when this reaches a minimum."""
        window_count = self._windows_since_transition - self._unvoiced_window_count
        return self._to_seconds(window_count) if self.speaking else 0.0

    def _build_event(self, event_type: VADEventType, audio: bytes) -> VADEvent:
        seconds = self._to_seconds(self._window_count)
        silence_window_count = 0 if self.speaking else self._windows_since_transition
        return VADEvent(
            type=event_type,
            samples_index=round(seconds * RATE),  # at the inference sample rate
            timestamp=seconds,
            speech_duration=self._get_speech_seconds(),
            silence_duration=self._to_seconds(silence_window_count),
            frames=[rtc.AudioFrame(audio, self._sample_rate, 1, len(audio) // 2)],
            speaking=self.speaking,
            raw_accumulated_speech=self._to_seconds(self._voiced_window_count),
            raw_accumulated_silence=self._to_seconds(self._unvoiced_window_count),
        )

    def _to_seconds(self, window_count: int) -> float:
        return window_count * self._window_length / self._sample_rate

    def _to_byte_count(self, seconds: float) -> int:
        return round(seconds * self._sample_rate / self._window_length) * 2 * self._window_length
