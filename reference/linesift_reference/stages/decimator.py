"""Decimation of wideband audio to 8 kHz with polyphase all-pass filters.

To decimate by n, the samples are split into n phases, with the newest sample in branch 0. Each
branch is a cascade of sections (c + z^-1) / (1 + c z^-1), and the output is the branch mean.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ..errors import OptionError, require
from ..signals import FULL_SCALE, RATE, Floats, Samples, to_floats

SAMPLE_RATES = (8000, 16000, 24000, 32000, 48000)
# The coefficients c of each branch, in Q7.
HALF_BAND_COEFFICIENTS = ((20, 107), (64,))  # 16 kHz to 8 kHz
FIRST_STAGE_COEFFICIENTS = {32000: ((17,), (74,)), 48000: ((12,), (46,), (91,))}  # to 16 kHz


def require_sample_rate(sample_rate: int) -> None:
    choices = ", ".join(map(str, SAMPLE_RATES))
    require(
        sample_rate in SAMPLE_RATES,
        f"the decimator's sample rate must be one of {choices} Hz, not {sample_rate}",
        OptionError,
    )


class Decimator:
    """Decimates one channel."""

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate = 0
        self.set_rate(sample_rate)

    def set_rate(self, sample_rate: int) -> None:
        """A different `sample_rate` resets the filters and discards the pending input samples."""
        require_sample_rate(sample_rate)
        if sample_rate != self._sample_rate:
            self._sample_rate = sample_rate
            self._pending_samples: Floats = np.zeros(0)
            self._filters: list[_PolyphaseFilter] | None = None

    def push(self, samples: Samples) -> Floats:
        buffer = np.append(self._pending_samples, to_floats(samples))
        usable_count = len(buffer) - len(buffer) % (self._sample_rate // RATE)
        audio, self._pending_samples = buffer[:usable_count], buffer[usable_count:]
        if not usable_count or self._sample_rate == RATE:
            return audio
        upsampling_factor = 2 if self._sample_rate == 24000 else 1
        if self._filters is None:
            first_stage = FIRST_STAGE_COEFFICIENTS.get(upsampling_factor * self._sample_rate)
            self._filters = [
                _PolyphaseFilter(coefficients, audio[0])
                for coefficients in (first_stage, HALF_BAND_COEFFICIENTS)
                if coefficients
            ]
        audio = audio.repeat(upsampling_factor)
        for polyphase_filter in self._filters:
            audio = polyphase_filter.push(audio)
        return audio


class _PolyphaseFilter:
    def __init__(self, branches_q7: Sequence[Sequence[int]], first_sample: float) -> None:
        """Start in the steady state for `first_sample`, so that DC causes no transient."""
        self._branches = [np.divide(coefficients, 128) for coefficients in branches_q7]
        self._states = [first_sample * (1 - coefficients) for coefficients in self._branches]

    def push(self, samples: Floats) -> Floats:
        phases = samples.reshape(-1, len(self._branches)).T[::-1]
        outputs = []
        for values, coefficients, states in zip(phases, self._branches, self._states, strict=True):
            for i, coefficient in enumerate(coefficients):
                values, states[i] = _apply_all_pass(values, float(coefficient), float(states[i]))
            outputs.append(values)
        return np.mean(outputs, axis=0).clip(-1, 1 - 1 / FULL_SCALE)


def _apply_all_pass(
    samples: Floats, coefficient: float, initial_state: float
) -> tuple[Floats, float]:
    """Return the output and final state of one section. Avoids the slow import of scipy.signal."""
    states = list(
        accumulate(
            samples.tolist(),
            lambda state, sample: sample - coefficient * (coefficient * sample + state),
            initial=initial_state,
        )
    )
    return coefficient * samples + states[:-1], states[-1]
