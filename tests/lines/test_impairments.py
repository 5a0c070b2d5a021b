"""The stock nets on packet loss, overflow, reverberation and truncated recordings."""

import numpy as np
import pytest
from scipy import signal

from line_sounds import (
    NOISES,
    RATE,
    add_idle_line,
    compute_label_fraction,
    find_decided_labels,
    find_segment_times,
    load_excerpt,
    load_recording,
    scale_to_dbov,
    stream_samples,
)

PACKET_SIZE = 160  # samples
LOSS_MASKS = {  # per packet, for 8 s
    "random 5%": np.random.default_rng(0).random(400) < 0.05,
    "every third": np.arange(400) % 3 == 2,
    "every tenth": np.arange(400) % 10 == 9,
}


def zero_lost_packets(samples, loss_name):
    return samples[: 8 * RATE] * np.repeat(~LOSS_MASKS[loss_name], PACKET_SIZE)


def assert_continuous_speech(net, call, start=0):
    """Check that `call` is one utterance from `start` seconds to its end."""
    assert not find_decided_labels(net, call) & {"music", "song", "tone"}
    steady = stream_samples(net, call).steady
    assert compute_label_fraction(steady[100 * start + 50 :], "speech") > 0.95
    expected_times = [start, len(call) / RATE]
    assert find_segment_times(net, call, "speech") == pytest.approx(expected_times, abs=0.3)


@pytest.mark.parametrize("loss_name", LOSS_MASKS)
@pytest.mark.parametrize("voice", ["man", "woman"])
def test_speech_with_zero_filled_packets_is_speech(net, voice, loss_name):
    call = add_idle_line(load_recording(voice))
    assert_continuous_speech(net, zero_lost_packets(call, loss_name), start=1)


@pytest.mark.parametrize("loss_name", LOSS_MASKS)
@pytest.mark.parametrize("name", ["hum 50", "buzz 60", "white"])
def test_line_noise_with_zero_filled_packets_is_noise(net, name, loss_name):
    call = zero_lost_packets(scale_to_dbov(-45, NOISES[name]), loss_name)
    assert find_decided_labels(net, call) <= {"noise", "silence"}


@pytest.mark.parametrize("overflow", ["clipping", "wrap-around"])
@pytest.mark.parametrize("voice", ["man", "woman"])
def test_overloaded_speech_is_speech(net, voice, overflow):
    speech = scale_to_dbov(-6, load_excerpt(voice, 0, 8))
    assert (abs(speech) > 1).mean() > 0.02
    call = np.clip(speech, -1, 1) if overflow == "clipping" else (speech + 1) % 2 - 1
    assert_continuous_speech(net, call)


@pytest.mark.parametrize("rt60_seconds", [0.4, 0.9])
@pytest.mark.parametrize("voice", ["man", "woman"])
def test_distant_talker_in_reverberant_room_is_speech(net, voice, rt60_seconds):
    length = round(rt60_seconds * RATE)
    response = np.random.default_rng(0).normal(size=length) * np.logspace(0, -3, length)
    response[0] = np.linalg.norm(response) / 2  # a direct-to-reverberant ratio of −6 dB
    speech = signal.fftconvolve(load_excerpt(voice, 0, 8), response)[: 8 * RATE]
    assert_continuous_speech(net, add_idle_line(scale_to_dbov(-42, speech)), start=1)


@pytest.mark.parametrize("voice", ["man", "woman", "greeting"])
def test_recording_that_starts_in_mid_word_is_speech(net, voice):
    hop_powers = np.square(load_excerpt(voice, 0, 4)).reshape(4, -1, 80).sum(axis=2)
    for start in np.arange(4) + hop_powers.argmax(axis=1) / 100:  # the loudest hop of each second
        call = load_excerpt(voice, start, start + 3)
        assert not find_decided_labels(net, call) & {"music", "song"}
        assert "speech" in stream_samples(net, call).steady[:50]
        assert find_segment_times(net, call, "speech")[:1] == [pytest.approx(0, abs=0.15)]


@pytest.mark.parametrize("idle_seconds", [0, 1])
@pytest.mark.parametrize("start", [0.5, 2, 3.5])
def test_audio_that_starts_in_mid_song_is_not_speech(net, start, idle_seconds):
    call = add_idle_line(load_excerpt("song", start, start + 5), idle_seconds)
    labels = find_decided_labels(net, call)
    assert "speech" not in labels
    assert labels & {"music", "song"}
