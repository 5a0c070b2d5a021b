import numpy as np
import pytest

from linesift.pipeline.resampler import Resampler

SAMPLE_RATES = [1000, 6000, 8001, 11025, 12000, 16000, 24000, 44056, 44100, 48000, 192000, 767999]
AMPLITUDE = 16000


def resample_tone(sample_rate, frequency_hz):
    """Return 0.5 s of a resampled sine and its sample times, without the first 0.1 s."""
    tone = AMPLITUDE * np.sin(2 * np.pi * frequency_hz * np.arange(sample_rate // 2) / sample_rate)
    output = Resampler(sample_rate).push(np.rint(tone).astype(np.int16)) / AMPLITUDE
    return output[800:], np.arange(800, len(output)) / 8000


def compute_level_db(signal):
    return 10 * np.log10(2 * np.mean(np.square(signal)) + 1e-12)


@pytest.mark.parametrize("sample_rate", SAMPLE_RATES)
def test_passband_has_unit_gain_low_distortion_and_low_delay(sample_rate):
    for frequency_hz in (
        frequency_hz for frequency_hz in (300, 1000, 3400) if frequency_hz < 0.45 * sample_rate
    ):
        output, times = resample_tone(sample_rate, frequency_hz)
        basis = np.column_stack(
            [wave(2 * np.pi * frequency_hz * times) for wave in (np.sin, np.cos)]
        )
        sine, cosine = weights = np.linalg.lstsq(basis, output)[0]
        assert abs(compute_level_db(output)) < 0.1
        assert compute_level_db(output - basis @ weights) < -60
        if frequency_hz == 300 and sample_rate > 8000:
            assert 0 < -np.arctan2(cosine, sine) / (2 * np.pi * frequency_hz) < 0.0005


@pytest.mark.parametrize(
    "sample_rate", [sample_rate for sample_rate in SAMPLE_RATES if sample_rate >= 11025]
)
def test_aliasing_is_below_minus_60_db(sample_rate):
    for frequency_hz in np.linspace(4200, min(0.49 * sample_rate, 20000), 5):
        assert compute_level_db(resample_tone(sample_rate, frequency_hz)[0]) < -60


@pytest.mark.parametrize("sample_rate", SAMPLE_RATES)
def test_output_is_independent_of_block_size_and_not_buffered(sample_rate):
    rng = np.random.default_rng(sample_rate)
    samples = rng.integers(-32768, 32768, sample_rate // 10).astype(np.int16)
    resampler, output_blocks, input_count = Resampler(sample_rate), [], 0
    for block in np.split(samples, np.sort(rng.integers(len(samples), size=40))):
        output_blocks.append(resampler.push(block))
        input_count += len(block)
        assert sum(map(len, output_blocks)) == input_count * 8000 // sample_rate
    assert np.array_equal(np.concatenate(output_blocks), Resampler(sample_rate).push(samples))


@pytest.mark.parametrize("lost_count", [1, 100, 5003])
def test_skip_repeats_last_sample(lost_count):
    samples = np.random.default_rng(0).integers(-9000, 9000, 999).astype(np.int16)
    skip_resampler, push_resampler = Resampler(44100), Resampler(44100)
    skip_resampler.push(samples), push_resampler.push(samples)
    assert skip_resampler.skip(lost_count) == len(
        push_resampler.push(np.full(lost_count, samples[-1]))
    )
    assert np.array_equal(skip_resampler.push(samples), push_resampler.push(samples))


@pytest.mark.parametrize("sample_rate", [11025, 44100, 48000])
def test_dc_is_preserved_and_worst_case_input_saturates(sample_rate):
    assert set(Resampler(sample_rate).push(np.full(sample_rate // 10, -32768, np.int16))) == {
        -32768
    }
    impulse = np.zeros(sample_rate // 100, np.int16)
    responses = []
    for index in range(len(impulse)):
        impulse[index - 1], impulse[index] = 0, 32767
        responses.append(Resampler(sample_rate).push(impulse)[-1])
    assert np.abs(responses).sum() < 4 * 32767  # the range of the 32-bit accumulator
    assert Resampler(sample_rate).push((32767 * np.sign(responses)).astype(np.int16))[-1] == 32767
