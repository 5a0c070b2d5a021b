"""Compares a compiled decimator with the float reference and the host engine."""

from collections.abc import Iterator

import numpy as np

from linesift_reference.signals import FULL_SCALE, RATE
from linesift_reference.stages import decimator as reference

from ..engine.decimator import Decimator
from ..quantise.tables import Probe
from .comparator import Comparator
from .library import CompiledLibrary

PROBE = Probe("decimator", 1, max_error=4.0, max_rms_error=1.0)  # in 16-bit LSBs
BLOCK_SIZE = 331  # samples; a prime, so that blocks end at every phase of the filters


def compare_decimator(library: CompiledLibrary) -> tuple[Comparator, Comparator]:
    """Return the comparisons of `library` with the float reference and with the host engine.

    The input is the first channel of a stereo signal whose sample rate changes mid-stream.
    """
    float_parity, host_parity = Comparator([PROBE], exact=False), Comparator([PROBE], exact=True)
    float_decimator, host_decimator = reference.Decimator(RATE), Decimator(RATE)
    for sample_rate, stereo in _generate_test_blocks():
        float_decimator.set_rate(sample_rate)
        host_decimator.set_rate(sample_rate)
        expected, actual = host_decimator.push(stereo[:, 0]), library.decimate(stereo, sample_rate)
        if len(actual) != len(expected):
            actual = np.full(len(expected), np.nan)
        float_parity.add_stage(
            PROBE.stage, float_decimator.push(stereo[:, 0])[:, None] * FULL_SCALE, actual[:, None]
        )
        host_parity.add_stage(PROBE.stage, expected[:, None], actual[:, None])
    return float_parity, host_parity


def _generate_test_blocks() -> Iterator[tuple[int, np.typing.NDArray[np.int16]]]:
    """Yield (sample rate, stereo block): white noise, then a full-scale square wave, per rate."""
    rng = np.random.default_rng(0)
    for sample_rate in reference.SAMPLE_RATES[::-1]:
        square_wave = np.where(np.arange(4 * BLOCK_SIZE) // 50 % 2, -FULL_SCALE, FULL_SCALE - 1)
        audio = np.append(rng.integers(-20_000, 20_000, 8 * BLOCK_SIZE), square_wave).astype(
            np.int16
        )
        for block in np.column_stack([audio, audio[::-1]]).reshape(-1, BLOCK_SIZE, 2):
            yield sample_rate, block
