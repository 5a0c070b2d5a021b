import numpy as np
import pytest
from scipy.signal import resample_poly

import linesift
from linesift_codegen.engine.decimator import Decimator
from linesift_reference.stages import decimator as reference
from signals import concatenate_extreme_signals, load_demo_call

WIDEBAND_RATES = reference.SAMPLE_RATES[1:]


def measure_gain_db(sample_rate, frequency_hz):
    """Return the total output power, aliases included, relative to that of the input tone."""
    tone = 20_000 * np.sin(2 * np.pi * frequency_hz * np.arange(sample_rate // 5) / sample_rate)
    output = Decimator(sample_rate).push(np.rint(tone).astype(np.int16))
    return 10 * np.log10(np.mean(output[800:] ** 2.0) / (20_000**2 / 2) + 1e-12)


@pytest.mark.parametrize("sample_rate", WIDEBAND_RATES)
def test_passband_ripple_and_stopband_attenuation(sample_rate):
    assert (
        max(
            abs(measure_gain_db(sample_rate, frequency_hz)) for frequency_hz in range(50, 3751, 100)
        )
        < 0.4
    )
    assert (
        max(
            measure_gain_db(sample_rate, frequency_hz)
            for frequency_hz in range(4510, sample_rate // 2, 50)
        )
        < -40
    )


@pytest.mark.parametrize("sample_rate", reference.SAMPLE_RATES)
def test_fixed_point_matches_float_across_block_sizes_and_rate_changes(sample_rate):
    audio = np.concatenate([load_demo_call()[8000:16000], concatenate_extreme_signals()])
    rng = np.random.default_rng(sample_rate)
    blocks = np.split(audio, rng.choice([0, 1, 2, 5, 160, 997], 100).cumsum())
    fixed_decimator, float_decimator = Decimator(sample_rate), reference.Decimator(sample_rate)
    blockwise_output = np.concatenate([fixed_decimator.push(block) for block in blocks])
    np.testing.assert_array_equal(blockwise_output, Decimator(sample_rate).push(audio))
    assert len(blockwise_output) == len(audio) * 8000 // sample_rate

    fixed_decimator = Decimator(sample_rate)
    for block_index, block in enumerate(blocks):
        np.testing.assert_allclose(
            fixed_decimator.push(block), 32768 * float_decimator.push(block), atol=3
        )
        if block_index % 20 == 19:
            new_rate = int(rng.choice(reference.SAMPLE_RATES))
            fixed_decimator.set_rate(new_rate), float_decimator.set_rate(new_rate)


@pytest.mark.parametrize("sample_rate", WIDEBAND_RATES)
def test_dc_offset_is_exact_from_first_sample(sample_rate):
    noise = np.random.default_rng(0).integers(-20, 20, 4800).astype(np.int16)
    shifted = Decimator(sample_rate).push(noise + np.int16(-12_345))
    np.testing.assert_array_equal(shifted, Decimator(sample_rate).push(noise) - 12_345)


def test_labels_across_rate_changes_match_8_khz():
    call = load_demo_call()[:240_000]
    decimator, parts = Decimator(8000), []
    for sample_rate, part in zip(2 * reference.SAMPLE_RATES, np.split(call, 10), strict=True):
        decimator.set_rate(sample_rate)
        parts.append(decimator.push(resample_poly(part / 32768, sample_rate // 8000, 1)))
    actual, expected = (linesift.Stream().push(x).labels for x in (np.concatenate(parts), call))
    assert np.mean(actual == expected) > 0.98


@pytest.mark.parametrize("decimator_class", [Decimator, reference.Decimator])
def test_rejects_unsupported_sample_rate(decimator_class):
    with pytest.raises(linesift.LinesiftError, match="44100"):
        decimator_class(44100)
