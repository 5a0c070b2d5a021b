"""The stock nets on hold music and songs, with and without codecs, and on adjacent speech."""

from ctypes.util import find_library

import numpy as np
import pytest

import linesift
from line_sounds import (
    RATE,
    add_idle_line,
    compute_label_fraction,
    find_decided_labels,
    find_segment_times,
    load_recording,
    make_cadence,
    make_harmonics,
    make_silence,
    make_sines,
    make_times,
    scale_to_dbov,
    simulate_line,
    stream_samples,
)
from linesift_reference.simulation.codecs import CODECS, SYSTEM_LIBRARIES, transcode
from linesift_reference.simulation.settings import Settings
from toolchain import report_missing_tool


@pytest.mark.parametrize("codec", ["ULAW", "ALAW"])
def test_piano_and_guitar_are_music_until_speech_onset(net, codec):
    call = np.concatenate([load_recording(name) for name in ("piano", "guitar", "woman")])
    frames = stream_samples(net, simulate_line(call, codec=codec))
    assert compute_label_fraction(frames.labels[20:1500], "music") > 0.95
    assert "speech" not in frames.steady[:1500]
    assert compute_label_fraction(frames.labels[1560:], "speech") > 0.98


@pytest.mark.parametrize("hold_name", ["hold", "coffee", "song"])
def test_detects_short_greeting_after_long_hold(net, hold_name):
    hold_audio = np.resize(load_recording(hold_name), 180 * RATE)
    call = simulate_line(
        np.concatenate([hold_audio, load_recording("greeting")[: 3 * RATE // 2], make_silence(1)])
    )
    steady = stream_samples(net, call).steady
    assert "speech" not in steady[:18000]
    assert "speech" in steady[18000:18120]
    assert find_segment_times(net, call, "speech")[::2] == [pytest.approx(180, abs=0.5)]


def require_codec(codec):
    if codec in SYSTEM_LIBRARIES and not find_library(SYSTEM_LIBRARIES[codec][0]):
        report_missing_tool(f"install {SYSTEM_LIBRARIES[codec][1]}")


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("hold_name", ["hold", "coffee", "piano", "song"])
def test_transcoded_hold_music_is_not_speech(net, hold_name, codec, monkeypatch):
    require_codec(codec)
    monkeypatch.setattr(Settings, "opus_bit_rate", lambda rng: 6000)
    call = transcode(
        simulate_line(load_recording(hold_name)[: 10 * RATE]), codec, np.random.default_rng(0)
    )
    assert "speech" not in stream_samples(net, call).steady
    assert not find_segment_times(net, call, "speech")


@pytest.mark.parametrize("snr_db", [5, 10, 15, 20])
@pytest.mark.parametrize("voice", ["man", "woman"])
@pytest.mark.parametrize("music", ["hold", "piano"])
def test_announcement_over_music_is_speech(net, voice, music, snr_db):
    background = np.resize(load_recording(music), len(load_recording(voice)))
    frames = stream_samples(
        net,
        simulate_line(scale_to_dbov(0, load_recording(voice)) + scale_to_dbov(-snr_db, background)),
    )
    assert compute_label_fraction(frames.labels[50:], "speech") > 0.9
    assert compute_label_fraction(frames.steady[50:], "speech") > 0.9


@pytest.mark.parametrize("partials", [(1,), (1, 0.25, 0.08)], ids=["synthesiser", "flute"])
@pytest.mark.parametrize("seconds", [0.3, 0.6, 1.0])
def test_sustained_pure_notes_are_music(net, partials, seconds):
    notes = []
    for semitones in (0, 4, 7, 5, 4, 2, 0, 7, 9, 12, 11, 7, 5, 2, 4, 0):
        hz = 523.25 * 2 ** (semitones / 12)
        note = sum(
            amplitude * make_sines(seconds, hz * (order + 1))
            for order, amplitude in enumerate(partials)
        )
        ramp = np.minimum(np.arange(len(note)) / 160, 1)
        notes.append(note * ramp * ramp[::-1])
    labels = stream_samples(net, simulate_line(np.concatenate(notes))).labels
    assert (
        compute_label_fraction(labels[round(200 * seconds) :], "music") > 0.95
    )  # a single note is a tone


@pytest.mark.parametrize(
    ("first_name", "second_name", "label"), [("hold", "woman", "speech"), ("man", "hold", "music")]
)
def test_label_changes_after_half_an_hour_of_one_class(net, first_name, second_name, label):
    stream = linesift.Stream(net, mfcc=False)
    stream.push(np.resize(np.int16(load_recording(first_name) * 32768), 1800 * RATE))
    assert (
        compute_label_fraction(stream.push(load_recording(second_name)).labels[100:1000], label)
        > 0.9
    )


def test_song_after_ringback_through_amr_is_not_speech(net):
    require_codec("amr")
    ringback = scale_to_dbov(-26, make_cadence((425,), 1, 4)[: 7 * RATE])
    call = add_idle_line(np.append(ringback, load_recording("song")))
    assert "speech" not in find_decided_labels(
        net, transcode(call, "amr", np.random.default_rng(0))
    )


@pytest.mark.parametrize("root_hz", [130, 220])
def test_hummed_melody_on_quiet_line_is_not_speech(net, root_hz):
    semitones = np.repeat([0, 2, 4, 7, 4, 5, 2, 0], 4800) + 0.3 * make_sines(4.8, 5.5)
    pitches_hz = root_hz * 2 ** (np.convolve(semitones, np.full(400, 1 / 400), "same") / 12)
    melody = make_harmonics(pitches_hz, 1 / np.arange(1, 9) ** 1.5)
    call = add_idle_line(scale_to_dbov(-26, melody * np.minimum(make_times(4.8) / 0.08, 1)))
    assert "speech" not in find_decided_labels(net, call)


def make_dense_rock(gain):
    """Return double-tracked power chords, saturated at `gain`, with kick, snare and cymbals."""
    rng, beat_times = np.random.default_rng(0), make_times(9.6) % 0.2
    roots_hz = np.repeat(82.4 * 2 ** (rng.choice([0, 0, 1, 3, 5, 7], 24) / 12), 3200)
    guitars = 0
    for detuning in (0.997, 1.003):
        chord = sum(
            make_harmonics(roots_hz * detuning * ratio, 1 / np.arange(1, 13))
            for ratio in (1, 1.498, 2.002)
        )
        guitars += np.tanh(gain * chord * np.exp(-beat_times / 0.15))
    kick = np.sin(2 * np.pi * 70 * beat_times) * np.exp(-beat_times / 0.04)
    noise_envelope = 0.3 + 2 * np.exp(-(make_times(9.6) % 0.8) / 0.06)
    return guitars + 2 * kick + rng.normal(size=len(kick)) * noise_envelope


@pytest.mark.parametrize("gain", [3, 30])
def test_dense_distorted_rock_is_music(net, gain):
    call = simulate_line(make_dense_rock(gain))
    assert compute_label_fraction(stream_samples(net, call).steady[200:], "music", "song") > 0.9
    segment_times = [find_segment_times(net, call, label) for label in ("music", "song")]
    assert sum(np.diff(times)[::2].sum() for times in segment_times) > 0.9 * len(call) / RATE
