"""The analyser in a bot's pipeline: a recogniser, then a user aggregator."""

import asyncio

import pytest

from signals import DEMO_START_SECONDS, load_demo_call
from toolchain import require_extra

require_extra("pipecat")

from pipecat.frames.frames import EndFrame, InputAudioRawFrame, STTMuteFrame, TTSSpeakFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMUserAggregator,
    LLMUserAggregatorParams,
)
from pipecat.services.settings import STTSettings
from pipecat.services.stt_service import STTService
from pipecat.turns.user_mute import BaseUserMuteStrategy
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from linesift.integrations.pipecat import LinesiftVADAnalyzer

HOLD_START_SECONDS, HOLD_END_SECONDS = DEMO_START_SECONDS["music"], DEMO_START_SECONDS["back"]


class FakeRecogniser(STTService):
    def __init__(self, system_clock):
        super().__init__(settings=STTSettings(model=None, language=None), ttfs_p99_latency=0.1)
        self.system_clock, self.audio_times = system_clock, []

    async def run_stt(self, audio):
        self.audio_times.append(self.system_clock.seconds)
        yield None


class Bot:
    """Receives the demo call in simulated real time."""

    def __init__(self, system_clock, mute_strategies=()):
        self.system_clock, self.speech_times = system_clock, []
        self.analyzer, self.recogniser = LinesiftVADAnalyzer(), FakeRecogniser(system_clock)
        params = LLMUserAggregatorParams(
            vad_analyzer=self.analyzer,
            user_mute_strategies=list(mute_strategies),
            user_turn_strategies=ExternalUserTurnStrategies(),  # loads no turn model
        )
        self.aggregator = LLMUserAggregator(LLMContext(), params=params)
        self.worker = PipelineWorker(
            Pipeline([self.recogniser, self.aggregator]),
            params=PipelineParams(audio_in_sample_rate=8000),
            enable_rtvi=False,
        )

    async def run_call(self):
        processed_frames = asyncio.Queue()

        @self.aggregator.event_handler("on_after_process_frame")
        async def on_after_process_frame(_, frame):
            if isinstance(frame, InputAudioRawFrame):
                processed_frames.put_nowait(frame)
            elif isinstance(frame, TTSSpeakFrame):
                self.speech_times.append(self.system_clock.seconds)

        @self.worker.event_handler("on_pipeline_started")
        async def send_audio(worker, _):
            data = load_demo_call().tobytes()
            for offset in range(0, len(data), 1600):
                self.system_clock.seconds = offset / 16000
                await worker.queue_frame(InputAudioRawFrame(data[offset:][:1600], 8000, 1))
                await processed_frames.get()
            await worker.queue_frame(EndFrame())

        runner = WorkerRunner()
        await runner.add_workers(self.worker)
        await asyncio.wait_for(runner.run(), 60)


def test_documented_handler_waits_on_hold_then_talks(system_clock, run_documented_handler):
    async def main():
        bot = Bot(system_clock)
        run_documented_handler(
            "@analyzer.event_handler",
            analyzer=bot.analyzer,
            worker=bot.worker,
            STTMuteFrame=STTMuteFrame,
            TTSSpeakFrame=TTSSpeakFrame,
        )
        await bot.run_call()
        return bot

    bot = asyncio.run(main())
    (speech_time,) = bot.speech_times
    assert HOLD_END_SECONDS < speech_time < HOLD_END_SECONDS + 2
    unmute_time = min(time for time in bot.recogniser.audio_times if time > HOLD_START_SECONDS + 8)
    assert unmute_time == pytest.approx(speech_time, abs=0.3)


def test_clock_advances_while_user_is_muted(system_clock):
    class IntervalMuteStrategy(BaseUserMuteStrategy):
        async def process_frame(self, frame):
            return 2 < system_clock.seconds < 6

    events = []

    async def main():
        bot = Bot(system_clock, [IntervalMuteStrategy()])
        bot.analyzer.add_event_handler("on_progress", lambda _, event: events.append(event))
        await bot.run_call()

    asyncio.run(main())
    hold_index = [event.kind for event in events].index("hold")
    assert events[hold_index].time == pytest.approx(HOLD_START_SECONDS, abs=1.5)
    pickup_time = next(event.time for event in events[hold_index:] if event.kind == "talk")
    assert pickup_time == pytest.approx(HOLD_END_SECONDS, abs=0.5)
