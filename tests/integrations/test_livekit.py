"""The VAD through LiveKit's streams, on the demo call."""

import asyncio
from itertools import pairwise

import numpy as np
import pytest

from linesift import CallMonitor, LinesiftError
from signals import DEMO_START_SECONDS, resample_demo_call
from toolchain import require_extra

require_extra("livekit")

from livekit import rtc
from livekit.agents import NOT_GIVEN
from livekit.agents.vad import VADEventType

from linesift.integrations.detector import DEFAULT_MODEL
from linesift.integrations.livekit import VAD

START, INFERENCE, END = VADEventType
HOLD_START_SECONDS, HOLD_END_SECONDS = DEMO_START_SECONDS["music"], DEMO_START_SECONDS["back"]
FLUSH = None


def split_audio_frames(samples, rate, frame_length):
    channel_count = samples.shape[1] if samples.ndim > 1 else 1
    blocks = (
        samples[start : start + frame_length] for start in range(0, len(samples), frame_length)
    )
    return [rtc.AudioFrame(block.tobytes(), rate, channel_count, len(block)) for block in blocks]


def load_padded_call(rate):
    return np.pad(resample_demo_call(rate), (0, rate))


def run_vad(inputs, event_name="label_changed", **options):
    """Return the stream's events, and the arguments of the VAD's events named `event_name`.

    An input is a frame, FLUSH, or a function to call with the VAD after the earlier inputs.
    """

    async def main():
        detector, arguments = VAD(**options), []
        detector.on(event_name, arguments.append)
        stream = detector.stream()
        for item in inputs:
            if callable(item):
                await asyncio.sleep(0)
                item(detector)
            else:
                stream.flush() if item is FLUSH else stream.push_frame(item)
        stream.end_input()
        events = [event async for event in stream]
        await stream.aclose()
        return events, arguments

    return asyncio.run(main())


def filter_events(event_type, events):
    return [event for event in events if event.type == event_type]


def concatenate_audio(events):
    return b"".join(frame.data for event in events for frame in event.frames)


@pytest.mark.parametrize(
    ("rate", "frame_length", "channel_count"), [(8000, 160, 1), (44100, 999, 2)]
)
def test_events_contain_mono_audio_at_input_sample_rate(rate, frame_length, channel_count):
    samples = load_padded_call(rate)
    channels = np.column_stack([samples, -samples][:channel_count])  # would cancel in a plain mean
    events, labels = run_vad(split_audio_frames(channels, rate, frame_length))
    starts, ends, inferences = (
        filter_events(START, events),
        filter_events(END, events),
        filter_events(INFERENCE, events),
    )
    assert [e.type for e in events if e.type != INFERENCE] == [START, END] * len(starts)
    assert {(f.sample_rate, f.num_channels) for e in events for f in e.frames} == {(rate, 1)}
    assert concatenate_audio(inferences) == samples[: len(inferences) * rate // 50].tobytes()
    assert len(inferences) == len(samples) * 50 // rate

    for start, end in zip(starts, ends, strict=True):
        onset_seconds = start.timestamp - start.speech_duration
        assert start.speaking and not end.speaking
        assert (start.speech_duration, end.silence_duration) == pytest.approx((0.06, 0.26))
        assert onset_seconds + end.speech_duration + end.silence_duration == pytest.approx(
            end.timestamp
        )
        first_sample = round(max(onset_seconds - 0.5, 0) * rate)
        for event in (start, end):
            assert (
                concatenate_audio([event])
                == samples[first_sample : round(event.timestamp * rate)].tobytes()
            )

    assert starts[0].timestamp < 1
    assert (
        HOLD_END_SECONDS
        < min(e.timestamp for e in starts if e.timestamp > HOLD_START_SECONDS)
        < HOLD_END_SECONDS + 1
    )
    assert {"music", "song"} <= {
        e.label for e in labels if HOLD_START_SECONDS - 1 < e.time < HOLD_END_SECONDS
    }


def test_flush_resets_stream_state():
    frames = split_audio_frames(resample_demo_call(16000)[:32000], 16000, 160)
    events, labels = run_vad([*frames, FLUSH, *frames])
    summary = [(e.type, e.timestamp, e.probability, concatenate_audio([e])) for e in events]
    assert summary[: len(events) // 2] == summary[len(events) // 2 :]
    assert (
        len(filter_events(START, events)) == len(filter_events(END, events)) + 2
    )  # both end during speech
    assert all(a.label == b.previous and a.time <= b.time for a, b in pairwise(labels))
    assert (2.0, "silence", "speech") in labels and labels[-1] == (4.0, "silence", "speech")


def test_sample_rate_change_ends_speech_without_losing_audio():
    parts = [
        split_audio_frames(resample_demo_call(rate)[: 2 * rate], rate, 480)
        for rate in (16000, 48000)
    ]
    events, _ = run_vad([*parts[0], *parts[1]])
    assert len(filter_events(INFERENCE, events)) == 200
    assert filter_events(END, events)[0].frames[0].sample_rate == 16000
    assert filter_events(START, events)[-1].frames[0].sample_rate == 48000


def test_speech_buffer_is_bounded():
    options = {"max_buffered_speech": 1.0, "prefix_padding_duration": 0.0}
    events, _ = run_vad(split_audio_frames(load_padded_call(8000), 8000, 160), **options)
    assert max(event.frames[0].duration for event in events) == 1


def test_speech_duration_excludes_trailing_silence():
    word = np.pad(resample_demo_call(8000)[8000:10400], 8000)  # 0.3 s
    events, _ = run_vad(split_audio_frames(word, 8000, 160), min_silence_duration=0.55)
    (end,) = filter_events(END, events)
    assert 0.1 < end.speech_duration < 0.5  # LiveKit's minimum interruption
    assert max(event.speech_duration for event in events) == end.speech_duration


def test_update_options_applies_to_open_stream():
    frames = split_audio_frames(np.pad(resample_demo_call(8000)[:16000], (0, 16000)), 8000, 160)

    def update_options(detector):
        detector.update_options(min_silence_duration=1.0, activation_threshold=NOT_GIVEN)
        assert detector.min_silence_duration == 1.0

    events, _ = run_vad([*frames, update_options, *frames])
    ends = filter_events(END, events)
    assert (ends[0].silence_duration, ends[-1].silence_duration) == pytest.approx((0.26, 1.0))


def test_load_takes_silero_arguments():
    detector = VAD.load(sample_rate=8000, force_cpu=False, deactivation_threshold=NOT_GIVEN)
    assert detector.min_silence_duration == 0.55


@pytest.mark.parametrize("options", [{"activation_threshold": 50}, {"sample_rate": 44100}])
def test_range_error_names_option(options):
    with pytest.raises(LinesiftError, match=next(iter(options))):
        VAD.load(**options)


def test_progress_equals_call_monitor_despite_flush_on_hold():
    samples = load_padded_call(16000)
    frames = split_audio_frames(samples, 16000, 160)
    _, progress = run_vad([*frames[:2000], FLUSH, *frames[2000:]], "progress")
    monitor = CallMonitor(DEFAULT_MODEL, rate=16000)
    assert progress == monitor.push(samples[: len(samples) // 320 * 320]) + monitor.finish()
    assert {"hold", "talk"} <= {event.kind for event in progress}


def test_clock_advances_while_input_is_disabled(system_clock):
    def wait_ten_seconds(_):
        system_clock.seconds += 10

    frames = split_audio_frames(np.pad(resample_demo_call(8000)[:16000], (160, 0)), 8000, 160)
    _, labels = run_vad([frames[0], wait_ten_seconds, *frames[1:]])
    assert 10 <= next(event.time for event in labels if event.label == "speech") < 11
