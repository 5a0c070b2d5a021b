"""The analyser in a running Pipecat pipeline, on the demo call."""

import asyncio
from itertools import pairwise

import pytest

from linesift import LinesiftError
from models import make_random_model
from signals import DEMO_START_SECONDS, resample_demo_call
from toolchain import require_extra

require_extra("pipecat")

from pipecat.audio.vad.vad_analyzer import VADParams, VADState
from pipecat.frames.frames import (
    InputAudioRawFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)
from pipecat.pipeline.worker import PipelineParams
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.tests.utils import run_test

from linesift.integrations.pipecat import LinesiftVADAnalyzer


def run_pipeline(analyzer, rate, packet_length):
    """Return the times of Pipecat's speech start frames, and of its speech stop frames."""
    data = resample_demo_call(rate).tobytes() + bytes(2 * rate)
    audio = [
        InputAudioRawFrame(data[offset : offset + 2 * packet_length], rate, 1)
        for offset in range(0, len(data), 2 * packet_length)
    ]
    processor = VADProcessor(vad_analyzer=analyzer, audio_idle_timeout=0)
    params = PipelineParams(audio_in_sample_rate=rate)
    pipeline_run = run_test(
        processor, frames_to_send=audio, pipeline_params=params, start_timeout=30
    )
    elapsed_seconds, times = 0, {VADUserStartedSpeakingFrame: [], VADUserStoppedSpeakingFrame: []}
    for frame in asyncio.run(pipeline_run)[0]:
        elapsed_seconds += frame.num_frames / rate if isinstance(frame, InputAudioRawFrame) else 0
        times.get(type(frame), []).append(elapsed_seconds)
    return times.values()


@pytest.mark.parametrize(("rate", "packet_length"), [(8000, 160), (16000, 512), (48000, 4800)])
def test_turns_match_speech_and_label_events_report_hold(rate, packet_length):
    analyzer, events = LinesiftVADAnalyzer(), []

    @analyzer.event_handler("on_label_changed")
    async def on_label_changed(sender, event):
        assert sender is analyzer
        events.append(event)

    starts, stops = run_pipeline(analyzer, rate, packet_length)
    hold_start, hold_end = DEMO_START_SECONDS["music"], DEMO_START_SECONDS["back"]
    assert starts[0] < 1 and len(starts) == len(stops)
    assert max(stop for stop in stops if stop < hold_end) < hold_start + 1
    assert hold_end < min(start for start in starts if start > hold_start) < hold_end + 1

    assert all(first.label == second.previous for first, second in pairwise(events))
    onset_times = {event.label: event.time for event in reversed(events) if event.time > 1}
    assert onset_times["music"] == pytest.approx(hold_start, abs=1)
    assert onset_times["song"] == pytest.approx(DEMO_START_SECONDS["song"], abs=2)
    assert any(event.label == "speech" and abs(event.time - hold_end) < 0.5 for event in events)


def test_constructor_sample_rate_takes_precedence_and_set_params_preserves_stream():
    async def main():
        analyzer, times = LinesiftVADAnalyzer(sample_rate=16000), []
        analyzer.add_event_handler("on_label_changed", lambda _, event: times.append(event.time))
        await analyzer.analyze_audio(bytes(2 * 16000 * 5))
        analyzer.set_sample_rate(8000)
        analyzer.set_params(VADParams(start_secs=0.1))
        data = resample_demo_call(16000)[:16000].tobytes()
        states = [
            await analyzer.analyze_audio(data[offset : offset + 640])
            for offset in range(0, len(data), 640)
        ]
        await analyzer.cleanup()
        assert analyzer.sample_rate == 16000 and VADState.SPEAKING in states
        assert 5 <= times[0] < 6

    asyncio.run(main())


def test_rejects_model_without_speech_class():
    with pytest.raises(LinesiftError, match="the class speech"):
        LinesiftVADAnalyzer(model=make_random_model("psigma", 0))
