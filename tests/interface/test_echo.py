"""One leg's echo in the other leg of a two-channel call is not labelled; a real talker is."""

import csv
import json
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import linesift
from encoders import resample_to_floats
from line_sounds import RATE, add_noise, load_recording, scale_to_dbov
from linesift.pipeline.echo import EchoSuppressor
from linesift_reference.signals import to_pcm
from linesift_reference.simulation.codecs import apply_waveform_codec

CALL_SECONDS = 12


def make_leg(name, start, end, level_dbov=-22):
    """Return a leg with the recording `name` from `start` to `end` seconds."""
    leg = np.zeros(CALL_SECONDS * RATE)
    excerpt = np.resize(load_recording(name), round((end - start) * RATE))
    leg[round(start * RATE) :][: len(excerpt)] = scale_to_dbov(level_dbov, excerpt)
    return leg


def make_echo(leg, gain_db, delay_seconds, band_hz=None):
    if band_hz:
        leg = sosfilt(butter(2, band_hz, "bandpass", fs=RATE, output="sos"), leg)
    return np.pad(leg, (round(delay_seconds * RATE), 0))[: len(leg)] * 10 ** (gain_db / 20)


def make_call(first, second, noise_dbov=-72, codec="ULAW"):
    legs = add_noise("white", noise_dbov, first), add_noise("pink", noise_dbov, second)
    return to_pcm(np.column_stack([apply_waveform_codec(leg, codec) for leg in legs]))


def make_call_with_turns(gain_db=-25, delay_seconds=0.06, band_hz=None, **line_options):
    """Leg 0 talks from 0.5 to 4.5 s, and leg 1 from 7 to 11 s."""
    first, second = make_leg("woman", 0.5, 4.5), make_leg("man", 7, 11)
    return make_call(
        first + make_echo(second, gain_db, delay_seconds, band_hz),
        second + make_echo(first, gain_db, delay_seconds, band_hz),
        **line_options,
    )


def suppress_echo(call, block_edges=()):
    suppressor = EchoSuppressor()
    edges = pairwise([0, *block_edges, len(call)])
    outputs = [suppressor.push(call[start:end].T) for start, end in edges]
    return np.hstack([*outputs, suppressor.finish()]).T


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"gain_db": -10, "delay_seconds": 0},
        {"gain_db": -10, "delay_seconds": 0.5, "band_hz": (500, 2500)},
        {"gain_db": -45, "delay_seconds": 0.2, "noise_dbov": -90, "codec": "PCM_16"},
        {"gain_db": -18, "delay_seconds": 0.13, "band_hz": (300, 3400), "codec": "GSM610"},
        {"gain_db": -20, "delay_seconds": 0.3, "noise_dbov": -52},
    ],
    ids=str,
)
def test_echo_is_not_speech(options, compute_speech_fraction):
    result = linesift.classify(make_call_with_turns(**options), rate=RATE)
    assert compute_speech_fraction(result, 0.5, 4.5, channel=0) > 0.9
    assert compute_speech_fraction(result, 7, 11, channel=1) > 0.9
    assert compute_speech_fraction(result, 5, 12, channel=0) == 0
    assert compute_speech_fraction(result, 0, 6.5, channel=1) == 0


@pytest.mark.parametrize(("level_dbov", "gain_db"), [(-20, -15), (-45, -25), (-45, -np.inf)])
def test_double_talk_is_speech(level_dbov, gain_db, compute_speech_fraction):
    first, second = make_leg("woman", 0.5, 11, -20), make_leg("man", 5, 8, level_dbov)
    call = make_call(
        first + make_echo(second, gain_db, 0.06), second + make_echo(first, gain_db, 0.06)
    )
    result = linesift.classify(call, rate=RATE)
    assert compute_speech_fraction(result, 5, 8, channel=0) > 0.9
    assert compute_speech_fraction(result, 5, 8, channel=1) > 0.9
    assert compute_speech_fraction(result, 0, 4.5, channel=1) == 0
    assert compute_speech_fraction(result, 8.5, 12, channel=1) == 0


def test_leaked_hold_music_is_not_music(compute_speech_fraction):
    music = make_leg("hold", 0, 12)
    call = make_call(music, make_leg("man", 5, 8) + make_echo(music, -20, 0.1, (300, 3400)))
    result = linesift.classify(call, rate=RATE)
    assert {s.label for s in result.segments if s.channel == 1} <= {"speech", "noise", "silence"}
    assert compute_speech_fraction(result, 5, 8, channel=1) > 0.9


def test_follows_change_of_delay(compute_speech_fraction):
    first, second = make_leg("woman", 0.5, 4.5), make_leg("woman", 7, 11)
    call = make_call(first + second, make_echo(first, -20, 0.04) + make_echo(second, -20, 0.31))
    assert compute_speech_fraction(linesift.classify(call, rate=RATE), 0, 12, channel=1) == 0


@pytest.mark.parametrize("gain", [1, -1, 0.5])
def test_dual_mono_is_unmodified(gain):
    leg = make_leg("woman", 0.5, 11)
    call = make_call(leg, gain * leg)
    assert np.array_equal(suppress_echo(call), call)


@pytest.mark.parametrize("name", ["man", "piano"])
def test_independent_legs_are_unmodified(name):
    call = make_call(make_leg("woman", 0, 12), make_leg(name, 0, 12, -45))
    assert np.array_equal(suppress_echo(call), call)


@pytest.mark.parametrize("sample_count", [1, 2047, 2048, 4096, 6144, 6145, 10_000])
def test_outputs_every_sample(sample_count):
    call = np.random.default_rng(0).integers(-32768, 32768, (sample_count, 2), np.int16)
    assert np.array_equal(suppress_echo(call), call)


def test_output_is_independent_of_block_size():
    call = make_call_with_turns()
    expected = suppress_echo(call)
    assert not np.array_equal(expected, call)
    random_edges = np.sort(np.random.default_rng(0).integers(len(call), size=9))
    for block_edges in (random_edges, range(0, len(call), 160)):
        assert np.array_equal(suppress_echo(call, block_edges), expected)


def test_summary_progress_and_extract_exclude_echo(run_cli, save_audio):
    path = save_audio("a.wav", resample_to_floats(make_call_with_turns(), 16_000), 16_000)
    rows = list(csv.DictReader(run_cli("classify", path, "-f", "summary").out.splitlines()))
    assert [row["overlap"] for row in rows] == ["0.00", "0.00"]
    for column in ("speech", "talk"):
        assert [float(row[column]) for row in rows] == pytest.approx([4, 4], abs=0.5)
    events = map(json.loads, run_cli("classify", path, "-f", "progress").out.splitlines())
    assert {(event["channel"], event["time"] > 6) for event in events} == {(0, False), (1, True)}
    excerpts = linesift.extract(path, "speech.wav")
    assert {(row.channel, row.source_start > 6) for row in excerpts} == {(0, False), (1, True)}


def test_events_are_those_of_unfiltered_stream(run_cli, save_audio):
    call = make_call_with_turns()
    lines = run_cli("classify", save_audio("a.wav", call), "-f", "events").out.splitlines()
    times = [event["time"] for event in map(json.loads, lines) if event["channel"] == 1]
    assert times == [event.time for event in linesift.Stream().push(call[:, 1]).events]


def test_memory_with_echo_is_independent_of_length(speech):
    suppressor, echo = EchoSuppressor(), np.roll(speech, 480) // 10
    tracemalloc.start()
    used_bytes = []
    for _ in range(8):
        suppressor.push([speech, echo])
        used_bytes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used_bytes[-1] < used_bytes[1] + 30_000
