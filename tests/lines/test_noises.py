"""The stock nets on hiss, hum, idle lines and room noise."""

import numpy as np
import pytest
import soxr
from scipy import signal

import linesift
from line_sounds import (
    NOISES,
    RATE,
    add_idle_line,
    add_noise,
    compute_label_fraction,
    find_decided_labels,
    find_segment_times,
    load_recording,
    make_engine,
    make_harmonics,
    make_rain,
    make_silence,
    make_sines,
    make_times,
    scale_to_dbov,
    stream_samples,
)
from linesift_reference.simulation.codecs import apply_waveform_codec


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize("dbov", [-10, -26, -46, -60, -75])
def test_noise_and_hum_are_noise_or_silence_at_any_level(net, name, dbov):
    for codec in ("PCM_16", "ULAW"):
        frames = stream_samples(net, apply_waveform_codec(scale_to_dbov(dbov, NOISES[name]), codec))
        assert compute_label_fraction(frames.labels[20:], "noise", "silence") > 0.98
        assert "speech" not in frames.steady


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("engine", ["fixed", "float"])
@pytest.mark.parametrize("value", [0, 8, -8, 1000, -32768])  # idle A-law decodes to 8
def test_constant_input_is_silence(net, engine, value):
    frames = linesift.Stream(net, engine=engine).push(np.full(RATE, value, np.int16))
    assert set(frames.labels) == {"silence"}
    assert np.isfinite(frames.scores).all()


def make_noise_burst(rng, seconds, attack, decay, *resonances_hz):
    """Return noise with a linear attack and exponential decay, through 300 Hz wide resonators."""
    time = make_times(seconds)
    noise = rng.normal(size=len(time))
    filtered_noise = sum(
        signal.lfilter(*signal.iirpeak(hz, hz / 300, RATE), noise) for hz in resonances_hz
    )
    return filtered_noise * np.minimum(time / attack, 1) * np.exp(-time / decay)


def make_coughs(rng):
    def make_cough_series():
        return [
            make_noise_burst(rng, 0.35, 0.01, 0.07, *rng.normal((500, 1400, 2400), 80))
            for _ in range(3)
        ]

    return np.hstack([part for _ in range(4) for part in (*make_cough_series(), make_silence(1.5))])


def make_sneezes(rng):
    return np.hstack(
        [
            np.append(make_noise_burst(rng, 0.6, 0.05, 0.12, 1800, 2600, 3300), make_silence(2))
            for _ in range(4)
        ]
    )


def make_typing(rng):
    return np.hstack(
        [
            make_noise_burst(rng, rng.uniform(0.06, 0.3), 0.001, 0.008, *rng.uniform(700, 3300, 2))
            for _ in range(60)
        ]
    )


def make_babble(rng):
    """Return 24 talkers at equal levels, with reverberation."""
    voices = [
        soxr.resample(load_recording(name), RATE * speed, RATE)
        for name in ("man", "woman", "greeting")
        for speed in (0.9, 0.97, 1.04, 1.12)
    ]
    crowd = sum(
        np.resize(np.roll(voice, rng.integers(len(voice))), 12 * RATE) for voice in voices * 2
    )
    return signal.fftconvolve(crowd, rng.normal(size=4000) * np.logspace(0, -3, 4000))[: 12 * RATE]


@pytest.mark.parametrize("dbov", [-28, -42])
@pytest.mark.parametrize("make_noise", [make_coughs, make_sneezes, make_typing, make_babble])
def test_room_noise_is_not_sustained_speech_or_song(net, make_noise, dbov):
    call = add_noise(
        "white",
        -62,
        np.append(make_silence(1), scale_to_dbov(dbov, make_noise(np.random.default_rng(0)))),
    )
    assert compute_label_fraction(stream_samples(net, call).steady, "speech") < 0.15
    assert (np.diff(find_segment_times(net, call, "speech"))[::2] < 1).all()
    assert not find_decided_labels(net, call) & {"music", "song"}


def test_speech_ends_when_talker_stops_in_babble(net):
    crowd = scale_to_dbov(-42, make_babble(np.random.default_rng(0)))
    call = crowd + np.append(load_recording("man")[: round(4.74 * RATE)], make_silence(7.26))
    assert find_segment_times(net, call, "speech") == pytest.approx([0, 4.74], abs=0.3)
    assert "speech" not in stream_samples(net, call).steady[570:]


def make_gusts(rng):
    """Return low-pass noise whose level varies by 20 dB."""
    noise = signal.lfilter(*signal.butter(2, 500, fs=RATE), rng.normal(size=8 * RATE))
    return noise * 10 ** np.interp(make_times(8), np.linspace(0, 8, 12), rng.random(12))


def make_knocks(rng):
    """Return four series of three knocks, each with three decaying modes."""
    knock = make_sines(0.22, *rng.uniform(150, 900, 3)) * np.exp(-make_times(0.22) / 0.025)
    return np.tile(np.append(np.outer(rng.uniform(0.6, 1, 3), knock), make_silence(0.7)), 4)


def make_barks(rng):
    """Return six rough harmonic bursts whose pitch rises and falls."""
    envelope = np.sin(np.pi * make_times(0.18) / 0.18)
    barks = []
    for pitch_hz in rng.uniform(350, 500, 6):
        pitches_hz = pitch_hz * (0.7 + 0.4 * envelope + rng.normal(0, 0.4, len(envelope)))
        bark = make_harmonics(pitches_hz, [0.6, 1, 0.9, 0.5, 0.3, 0.2]) * envelope
        barks += [bark, make_silence(rng.uniform(0.2, 0.9))]
    return np.hstack(barks)


def make_servo_motor(rng):
    """Return five movements, in each of which the gear pitch ramps up, holds and ramps down."""
    movements = []
    for pitch_hz, seconds in rng.uniform((140, 0.5), (320, 1.2), (5, 2)):
        speeds = np.interp(make_times(seconds), [0, 0.15, seconds - 0.15, seconds], [0, 1, 1, 0])
        whine = make_harmonics(pitch_hz * (0.5 + speeds / 2), rng.uniform(0.2, 1, 12))
        movements += [speeds * (whine + rng.normal(0, 0.4, len(whine))), make_silence(0.4)]
    return np.hstack(movements)


def make_siren(rng):
    return make_harmonics(1000 + 350 * make_sines(8, rng.uniform(0.2, 0.4)), [1, 0.3, 0.2])


@pytest.mark.parametrize("dbov", [-26, -40])
@pytest.mark.parametrize(
    "make_noise",
    [make_rain, make_engine, make_gusts, make_knocks, make_barks, make_servo_motor, make_siren],
)
def test_sudden_noise_on_quiet_line_is_noise_from_onset(net, make_noise, dbov):
    call = add_idle_line(scale_to_dbov(dbov, make_noise(np.random.default_rng(0))), 2)
    assert find_decided_labels(net, call) <= {"noise", "silence"}
