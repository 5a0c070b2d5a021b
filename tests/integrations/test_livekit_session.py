"""The VAD in an agent's session, on the demo call."""

import asyncio
from itertools import pairwise

import numpy as np
import pytest

from signals import DEMO_START_SECONDS, resample_demo_call
from toolchain import require_extra

require_extra("livekit")

from livekit import rtc
from livekit.agents import Agent, AgentSession, stt
from livekit.agents.voice.io import AudioInput

from linesift.integrations.livekit import VAD

RATE = 24000
HOLD_START_SECONDS, HOLD_END_SECONDS = DEMO_START_SECONDS["music"], DEMO_START_SECONDS["back"]
TURN_HANDLING = {"turn_detection": "vad", "interruption": {"mode": "vad"}}


class DemoAudioInput(AudioInput):
    def __init__(self):
        super().__init__(label="the demo call")
        self.samples = np.pad(resample_demo_call(RATE), (0, RATE))
        self.seconds, self.end_event = 0, asyncio.Event()

    async def __anext__(self):
        await asyncio.sleep(0.001)
        if len(block := self.samples[round(self.seconds * RATE) :][: RATE // 20]):
            self.seconds += len(block) / RATE
            return rtc.AudioFrame(block.tobytes(), RATE, 1, len(block))
        self.end_event.set()
        return await asyncio.Future()


class FakeRecogniser(stt.STT):
    """Non-streaming, so the session opens a second VAD stream to segment utterances."""

    def __init__(self):
        super().__init__(capabilities=stt.STTCapabilities(streaming=False, interim_results=False))
        self.seconds = 0

    async def _recognize_impl(self, buffer, **options):
        self.seconds += buffer.duration
        return stt.SpeechEvent(type=stt.SpeechEventType.FINAL_TRANSCRIPT)


def test_agent_session_starts_no_turn_during_hold():
    recogniser, labels, starts = FakeRecogniser(), [], []

    async def main():
        detector, audio = VAD(), DemoAudioInput()
        detector.on("label_changed", labels.append)
        session = AgentSession(vad=detector, stt=recogniser, turn_handling=TURN_HANDLING)
        session.input.audio = audio

        @session.on("user_state_changed")
        def on_user_state_changed(event):
            if event.new_state == "speaking":
                starts.append(audio.seconds)

        await session.start(Agent(instructions=""), record=False)
        await asyncio.wait_for(audio.end_event.wait(), 60)
        await session.aclose()

    asyncio.run(main())
    assert starts[0] < 1.5
    assert (
        HOLD_END_SECONDS
        < min(start for start in starts if start > HOLD_START_SECONDS + 0.5)
        < HOLD_END_SECONDS + 1.5
    )
    assert 12 < recogniser.seconds < 20  # of 13 s of speech, with padding, in a call of 31 s
    assert "song" in {event.label for event in labels}
    assert all(a.label == b.previous for a, b in pairwise(labels))  # no duplicate events


@pytest.mark.parametrize("has_handoff", [False, True])
def test_documented_handler_waits_on_hold_then_talks(run_documented_handler, has_handoff):
    changes, speech_times = [], []

    async def main():
        detector, audio = VAD(), DemoAudioInput()
        session = AgentSession(vad=detector, turn_handling=TURN_HANDLING)
        session.input.audio = audio
        session.on("speech_created", lambda: speech_times.append(audio.seconds))
        run_documented_handler("@vad.on", vad=detector, session=session)

        @detector.on("hold_changed")
        def on_hold_changed(is_on_hold):
            assert detector.is_on_hold == is_on_hold
            asyncio.get_running_loop().call_soon(
                lambda: changes.append((is_on_hold, session.output.audio_enabled))
            )
            if has_handoff and is_on_hold:
                session.update_agent(Agent(instructions=""))

        await session.start(Agent(instructions=""), record=False)
        await asyncio.wait_for(audio.end_event.wait(), 60)
        await session.aclose()

    asyncio.run(main())
    assert changes == [(True, False), (False, True)]
    (speech_time,) = speech_times
    assert HOLD_END_SECONDS < speech_time < HOLD_END_SECONDS + 2
