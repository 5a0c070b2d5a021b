import numpy as np
import pytest
from scipy import signal

from linesift import LinesiftError
from linesift_reference.simulation.channel import Channel
from linesift_reference.simulation.settings import Settings

WHITE_NOISE = np.random.default_rng(0).normal(0, 0.1, 16000)


def apply_channel(samples, seed, channel=None):
    return (channel or Channel()).apply(samples, np.random.default_rng(seed))


@pytest.mark.parametrize("length", [0, 1, 79, 321, 8001])
def test_length_is_unchanged(length):
    assert {len(apply_channel(WHITE_NOISE[:length], seed)) for seed in range(12)} == {length}


def test_timing_is_unchanged_and_level_is_random():
    levels = []
    for seed in range(30):
        samples = apply_channel(WHITE_NOISE, seed)
        lag = np.abs(signal.correlate(samples, WHITE_NOISE)).argmax() - (len(WHITE_NOISE) - 1)
        assert 0 <= lag <= 4
        levels.append(20 * np.log10(samples.std()))
    low, high = Settings.excerpt_level_dbov
    assert low - 3 < min(levels) < max(levels) - 15 < high - 14


def test_seed_determines_the_output():
    assert np.array_equal(apply_channel(WHITE_NOISE, 3), apply_channel(WHITE_NOISE, 3))
    assert not np.array_equal(apply_channel(WHITE_NOISE, 3), apply_channel(WHITE_NOISE, 4))


def test_the_output_is_g711():
    assert all(len(np.unique(apply_channel(WHITE_NOISE, seed))) <= 256 for seed in range(8))


def test_silence_stays_below_the_gate():
    assert all(apply_channel(np.zeros(8000), seed).std() < 10 ** (-65 / 20) for seed in range(12))


def test_applies_measured_response_given_in_any_order():
    channel = Channel([(3000, 6), (1000, 0), (300, -12), (4000, 6)])
    gains = []
    for seed in range(20):
        hz, power = signal.welch(
            channel.apply_acoustic_path(WHITE_NOISE, np.random.default_rng(seed)), 8000
        )
        gains.append(np.interp([300, 1000, 3000], hz, 10 * np.log10(power)))
    gain = np.mean(gains, axis=0)
    assert gain - gain[1] == pytest.approx([-12, 0, 6], abs=1)


@pytest.mark.parametrize(
    "response",
    [
        [],
        [(100, 0)],
        [(1, 2, 3), (4, 5, 6)],
        [(100, 0), (100, 1)],
        [(-5, 0), (9, 0)],
        [(1, np.nan), (2, 0)],
    ],
)
def test_rejects_invalid_response(response):
    with pytest.raises(LinesiftError, match="response"):
        Channel(response)
