"""A voice activity analyser for Pipecat."""

import asyncio

from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADParams, VADState
from pipecat.utils.base_object import BaseObject

from ..stock import ModelLike
from .detector import DEFAULT_MODEL, Detector, EventRouter, load_detector_model

__all__ = ["LinesiftVADAnalyzer"]


class LinesiftVADAnalyzer(VADAnalyzer, BaseObject):
    """Replaces `SileroVADAnalyzer`, at any sample rate. Use one instance per call.

    Its events are `on_progress` (a `Progress`), `on_hold_changed` (a bool) and `on_label_changed`
    (an `Event`):

        @analyzer.event_handler("on_progress")
        async def on_progress(analyzer, event):
            print(event.time, event.kind)
    """

    def __init__(
        self,
        *,
        model: ModelLike = DEFAULT_MODEL,
        sample_rate: int | None = None,
        params: VADParams | None = None,
    ) -> None:
        VADAnalyzer.__init__(self, sample_rate=sample_rate, params=params)
        BaseObject.__init__(self)
        for name in EventRouter.NAMES:
            self._register_event_handler(f"on_{name}")
        self._model = load_detector_model(model)
        self._router = EventRouter()
        if sample_rate:
            self.set_sample_rate(sample_rate)

    @property
    def is_on_hold(self) -> bool:
        return self._router.is_on_hold

    def set_sample_rate(self, sample_rate: int) -> None:
        effective_rate = self._init_sample_rate or sample_rate
        if not self.sample_rate:
            self._detector = Detector(self._model, effective_rate)
        elif effective_rate != self.sample_rate:
            self._detector.restart(effective_rate)
        super().set_sample_rate(effective_rate)

    def num_frames_required(self) -> int:
        return self._detector.window_length

    def voice_confidence(self, buffer: bytes) -> float:
        return self._detector.push(buffer)

    async def analyze_audio(self, buffer: bytes) -> VADState:
        self._detector.skip_gap(len(buffer) // 2)  # Pipecat drops the audio of a muted user
        # The base class calls this in a worker thread, which costs more than the analysis itself.
        state = self._run_analyzer(buffer)
        for event in self._detector.pop_events():
            for name, argument in self._router.route_event(event):
                await self._call_event_handler(f"on_{name}", argument)
        await asyncio.sleep(0)  # so that a backlog of audio does not starve other tasks
        return state

    async def cleanup(self) -> None:
        await BaseObject.cleanup(self)  # waits for the handlers that are still running
        await VADAnalyzer.cleanup(self)
