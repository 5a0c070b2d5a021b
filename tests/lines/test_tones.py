"""The stock nets on call progress tones, dialling, modems and beeps."""

import numpy as np
import pytest

from line_sounds import (
    RATE,
    add_idle_line,
    add_noise,
    compute_label_fraction,
    find_decided_labels,
    find_segment_times,
    load_excerpt,
    load_recording,
    make_cadence,
    make_silence,
    make_sines,
    scale_to_dbov,
    simulate_line,
    stream_samples,
)
from linesift_reference.model.labels import MAIN_LABELS


def make_dtmf_sequence(on_seconds, off_seconds):
    keys = [(low, high) for low in (697, 770, 852, 941) for high in (1209, 1336, 1477, 1633)]
    key_indices = np.random.default_rng(0).integers(16, size=40)
    return np.concatenate(
        [
            np.append(make_sines(on_seconds, *keys[key]), make_silence(off_seconds))
            for key in key_indices
        ]
    )


def make_modulated_tone(modulation_hz, *durations):
    carrier = make_cadence((400,), *durations)
    return carrier * (1 + 0.9 * make_sines(len(carrier) / RATE, modulation_hz))


def make_modem_handshake():
    """Return a V.8 answer tone, V.21 FSK, a V.34 line probe and PSK data."""
    rng = np.random.default_rng(0)
    answer = np.hstack([make_sines(0.45, 2100) * (-1) ** index for index in range(5)])
    answer *= 1 + 0.2 * make_sines(2.25, 15)
    bits = rng.integers(2, size=450)[np.arange(12_000) * 300 // RATE]
    keying = np.sin(2 * np.pi * np.cumsum(np.where(bits, 1650, 1850)) / RATE)
    hz = np.arange(150, 3800, 150)[:, None]
    probe = np.cos(2 * np.pi * hz * np.arange(4000) / RATE + np.pi * rng.integers(2, size=hz.shape))
    phases = np.pi / 2 * rng.integers(4, size=1800)[np.arange(3 * RATE) * 600 // RATE]
    data = np.sin(2 * np.pi * 1800 * np.arange(3 * RATE) / RATE + phases)
    return np.hstack([scale_to_dbov(0, part) for part in (answer, keying, probe.sum(axis=0), data)])


TONES = {
    "US dial": make_sines(10, 350, 440),
    "US ringback": make_cadence((440, 480), 2, 4),
    "US busy": make_cadence((480, 620), 0.5, 0.5),
    "US congestion": make_cadence((480, 620), 0.25, 0.25),
    "UK ringback": make_cadence((400, 450), 0.4, 0.2, 0.4, 2),
    "UK busy": make_cadence((400,), 0.375, 0.375),
    "German dial": make_sines(10, 425),
    "German ringback": make_cadence((425,), 1, 4),
    "Spanish busy": make_cadence((425,), 0.2, 0.2),
    "French ringback": make_cadence((440,), 1.5, 3.5),
    "SIT": np.tile(
        np.hstack(
            [make_sines(0.33, 950), make_sines(0.33, 1400), make_sines(0.33, 1800), make_silence(1)]
        ),
        4,
    ),
    "fax calling": make_cadence((1100,), 0.5, 3),
    "fax answer": make_sines(4, 2100),
    "modem answer": np.hstack([make_sines(0.45, 2100) * (-1) ** index for index in range(8)]),
    "fast DTMF": make_dtmf_sequence(0.05, 0.055),
    "slow DTMF": make_dtmf_sequence(0.2, 0.15),
} | {f"beep {hz}": make_cadence((hz,), 0.5, 2) for hz in (440, 523, 660, 850, 1000, 1400, 2000)}
MODULATED_TONES = {
    "Japanese ringback": make_modulated_tone(16, 1, 2),
    "Indian ringback": make_modulated_tone(25, 0.4, 0.2, 0.4, 2),
    "Indian dial": make_modulated_tone(25, 14),
    "Thai dial": make_modulated_tone(50, 14),
    "modem handshake": make_modem_handshake(),
}
LEVELS = [(-16, False), (-26, True), (-40, True)]


def assert_no_speech_or_music(net, call):
    frames = stream_samples(net, call)
    assert compute_label_fraction(frames.labels[20:], *MAIN_LABELS) < 0.02
    assert compute_label_fraction(frames.steady, *MAIN_LABELS) == 0
    assert not any(find_segment_times(net, call, label) for label in MAIN_LABELS)
    return frames


@pytest.mark.parametrize("name", TONES)
@pytest.mark.parametrize(("dbov", "has_hiss"), LEVELS)
def test_telephone_tones_are_tone_and_gaps_are_silence(net, name, dbov, has_hiss):
    frames = assert_no_speech_or_music(
        net, simulate_line(TONES[name], dbov) if has_hiss else scale_to_dbov(dbov, TONES[name])
    )
    is_active = TONES[name][: len(frames) * 80].reshape(-1, 80).any(axis=1)
    is_settled = np.convolve(is_active, np.ones(15))[: len(frames)] == 15
    assert (
        compute_label_fraction(
            frames.labels[is_settled if is_settled.any() else is_active][20:], "tone"
        )
        > 0.9
    )
    if not has_hiss:
        assert compute_label_fraction(frames.labels[20:], "tone", "silence") > 0.95


@pytest.mark.parametrize("name", MODULATED_TONES)
@pytest.mark.parametrize(("dbov", "has_hiss"), LEVELS)
def test_modulated_tones_and_modems_are_tone_or_noise(net, name, dbov, has_hiss):
    sound = MODULATED_TONES[name]
    assert_no_speech_or_music(
        net, simulate_line(sound, dbov) if has_hiss else scale_to_dbov(dbov, sound)
    )


@pytest.mark.parametrize("name", ["US dial", "German dial"])
def test_quiet_dial_tone_is_tone_or_noise(net, name):
    assert_no_speech_or_music(net, add_noise("white", -66, scale_to_dbov(-54, TONES[name])))


@pytest.mark.parametrize(
    ("noise", "dbov"),
    [
        (None, 0),
        ("white", -75),
        ("white", -65),
        ("pink", -55),
        ("white", -42),
        ("hum 50", -42),
        ("buzz 60", -50),
    ],
)
@pytest.mark.parametrize(
    ("hz", "seconds"), [((1000,), 0.2), ((1400,), 0.4), ((440,), 0.5), ((440, 480), 2)]
)
@pytest.mark.parametrize("preceding_audio", ["idle line", "greeting"])
def test_tone_boundaries_are_accurate_in_noise(net, preceding_audio, hz, seconds, noise, dbov):
    lead_in = (
        make_silence(2.55)
        if preceding_audio == "idle line"
        else np.append(load_excerpt("greeting", 0.07, 2.32), make_silence(0.3))
    )
    call = add_noise(
        noise,
        dbov,
        np.hstack([lead_in, scale_to_dbov(-24, make_sines(seconds, *hz)), make_silence(3)]),
    )
    expected_times = pytest.approx([2.55, 2.55 + seconds], abs=0.15)
    assert find_segment_times(net, call, "tone") == expected_times
    assert [
        event.time for event in stream_samples(net, call).events if "tone" in event[1:]
    ] == expected_times


def add_dropouts(samples):
    """Zero a random 5% of the 20 ms packets."""
    return samples * np.repeat(np.random.default_rng(0).random(len(samples) // 160) > 0.05, 160)


IRREGULAR_TONES = {
    "off-hook warning": make_cadence((1400, 2060, 2450, 2600), 0.1, 0.1),
    "stuttered dial": np.append(make_cadence((350, 440), 0.1, 0.1)[: 2 * RATE], TONES["US dial"]),
    "two-level congestion": make_cadence((400,), 0.4, 0.35, 0.225, 0.525)
    * np.resize(np.repeat([0.5, 1], 3 * RATE // 4), 14 * RATE),
    "alternating pair": np.tile(np.append(make_sines(0.25, 600), make_sines(0.25, 800)), 16),
    "US dial with dropouts": add_dropouts(TONES["US dial"]),
    "German dial with dropouts": add_dropouts(TONES["German dial"]),
}


@pytest.mark.parametrize("name", IRREGULAR_TONES)
def test_irregular_tones_are_one_tone_segment(net, name):
    tone = np.trim_zeros(IRREGULAR_TONES[name][: 8 * RATE], "b")
    call = add_idle_line(scale_to_dbov(-22, tone), 1, 1)
    assert not find_decided_labels(net, call) & set(MAIN_LABELS)
    expected_times = [1, 1 + len(tone) / RATE]
    assert find_segment_times(net, call, "tone") == pytest.approx(expected_times, abs=0.15)


@pytest.mark.parametrize("hz", [850, 1400])
@pytest.mark.parametrize("music", ["hold", "coffee", "song"])
def test_short_beep_after_music_is_tone(net, music, hz):
    beep = scale_to_dbov(-22, make_sines(0.3, hz))
    call = add_idle_line(
        np.hstack([load_recording(music)[: 6 * RATE], make_silence(0.15), beep]), 0, 2
    )
    assert "tone" in stream_samples(net, call).steady[615:660]
    assert find_segment_times(net, call, "tone") == pytest.approx([6.15, 6.45], abs=0.15)
