"""Resamples any sample rate to 8 kHz, with no look-ahead.

A linear-phase filter would delay by half its length. This one has minimum phase, which delays the
telephone band by under a millisecond and has the same magnitude response.
"""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linesift_codegen.engine.host import ffi, lib
from linesift_reference.signals import RATE, Floats, to_pcm

MIN_RATE, MAX_RATE = 1000, 768_000  # the buffers in firmware/host are sized for these

# The low-pass filter. Its unit of time is one sample at the lower of the two rates.
FILTER_LENGTH = 64
CUTOFF = 3900 / RATE  # flat to 3,650 Hz, and 60 dB down from 4,200 Hz
KAISER_BETA = 6.5
OVERSAMPLING = 64

Q14_ONE = 1 << 14
TAP_MULTIPLE = 16
OUTPUT_PADDING = 4  # samples; lsift_resample writes groups of four
MIN_PHASE_STEP_SECONDS = 2.0**-24  # closer phases share coefficients, which bounds the table size


class Resampler:
    """One channel. n input samples give n * 8000 // sample_rate outputs, for any block size."""

    def __init__(self, sample_rate: int) -> None:
        polyphase_filter, self._coefficients = _design_polyphase_filter(sample_rate)
        self._up, self._down = polyphase_filter.up, polyphase_filter.down
        self.state = ffi.new(
            "lsift_resampler_t *",
            {"filter": polyphase_filter[0], "history": polyphase_filter.tap_count},
        )
        self._history = np.frombuffer(
            ffi.buffer(self.state.history, 2 * polyphase_filter.tap_count), np.int16
        )

    def reset(self) -> None:
        self.state.elapsed_ticks = self.state.has_history = 0

    def push(self, samples: NDArray[np.int16]) -> NDArray[np.int16]:
        pcm = ffi.from_buffer(to_pcm(samples))
        output = np.empty(len(samples) * self._up // self._down + OUTPUT_PADDING, np.int16)
        return output[: lib.lsift_resample(self.state, pcm, len(samples), ffi.from_buffer(output))]

    def skip(self, sample_count: int) -> int:
        """Advance by `sample_count` lost samples, and return their count at 8 kHz.

        The history repeats the last sample, so that a DC offset causes no step.
        """
        output_count, self.state.elapsed_ticks = divmod(
            self.state.elapsed_ticks + sample_count * self._up, self._down
        )
        retained_count = max(len(self._history) - sample_count, 0)
        self._history[:retained_count] = self._history[sample_count:]
        self._history[retained_count:] = self._history[-1]
        return output_count


@lru_cache(maxsize=16)
def _design_polyphase_filter(sample_rate: int) -> tuple[Any, Any]:
    """Return an lsift_polyphase_t and its coefficient buffer, which must outlive it."""
    up, down = (value // math.gcd(sample_rate, RATE) for value in (RATE, sample_rate))
    time_scale = max(sample_rate / RATE, 1)
    tap_count = TAP_MULTIPLE * math.ceil(FILTER_LENGTH * time_scale / TAP_MULTIPLE)
    phase_shift = int(MIN_PHASE_STEP_SECONDS * sample_rate * up).bit_length()

    tap_delays = np.arange(tap_count)[::-1] + np.arange(0, up, 1 << phase_shift)[:, None] / up
    response = _compute_impulse_response()
    phase_responses = np.interp(
        tap_delays / time_scale, np.arange(len(response)) / OVERSAMPLING, response, right=0
    )
    # Rounding the cumulative sum gives all phases equal DC gain, so an offset causes no tone.
    cumulative_sums = np.rint(
        Q14_ONE * phase_responses.cumsum(axis=1) / phase_responses.sum(axis=1, keepdims=True)
    )
    coefficients = ffi.from_buffer(
        "int16_t[]", np.diff(cumulative_sums, prepend=0).astype(np.int16)
    )
    return ffi.new(
        "lsift_polyphase_t *", [coefficients, tap_count, up, down, phase_shift]
    ), coefficients


@cache
def _compute_impulse_response() -> Floats:
    """Return a Kaiser-windowed sinc, made minimum-phase by folding its cepstrum."""
    times = np.linspace(-FILTER_LENGTH / 2, FILTER_LENGTH / 2, FILTER_LENGTH * OVERSAMPLING + 1)
    sinc = np.sinc(2 * CUTOFF * times) * np.kaiser(len(times), KAISER_BETA)
    magnitude = np.abs(np.fft.rfft(sinc / sinc.sum(), 8 * FILTER_LENGTH * OVERSAMPLING))
    cepstrum = np.fft.irfft(np.log(np.maximum(magnitude, 1e-6)))  # the floor avoids log(0)
    nyquist_index = len(cepstrum) // 2
    cepstrum[1:nyquist_index] *= 2
    cepstrum[nyquist_index + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[: len(times)]
