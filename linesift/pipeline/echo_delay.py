"""Detects an echo and finds its delay.

A cheap comparison of the legs' envelopes selects the chunks that may contain an echo. Only for
those are the waveforms cross-correlated, with the phase transform (GCC-PHAT).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from linesift_reference.signals import RATE, Bools, Floats

from .echo_filter import CHUNK, HOP, LOOK_AHEAD, Floats32, Pcm

MAX_DELAY = 36 * HOP  # 576 ms
NEAR_LENGTH = CHUNK + LOOK_AHEAD + HOP
BATCH_HOPS = 256  # per vector operation; larger temporary arrays are slower
LAG = 3  # samples; the envelope of differences excludes a DC offset and most hum
MIN_ENVELOPE_CORRELATION = 0.6
MAX_ENVELOPE_SLOPE = 0.7  # above MAX_GAIN, because an echo path may emphasise high frequencies
MIN_ENVELOPE_DEVIATION = 0.1  # of the near leg, relative to its mean; stationary noise has less

FFT_LENGTH = 11_520  # at least MAX_DELAY + NEAR_LENGTH, with small prime factors
BINS = slice(200 * FFT_LENGTH // RATE, 3400 * FFT_LENGTH // RATE)
# The correlation's peak over its RMS. Two voices of equal pitch reach 11, but not at the same lag
# in two searches.
MIN_PEAK_RATIO, MIN_REPEATED_PEAK_RATIO = 13.0, 7.0
MAX_DELAY_JITTER = 4  # samples, between repeated peaks


def compute_envelopes(legs: Pcm, buffer_length: int) -> Floats:
    """Return legs x chunks x hops: the sums of amplitudes in each chunk's buffer.

    The values are integers, so sums of their products are exact for any number of chunks.
    """
    envelopes = np.empty((len(legs), legs.shape[1] // HOP))
    for first_hop in range(0, envelopes.shape[1], BATCH_HOPS):
        batch = envelopes[:, first_hop : first_hop + BATCH_HOPS]
        samples = legs[:, first_hop * HOP : (first_hop + batch.shape[1]) * HOP]
        halves = (samples >> 1).ravel()  # so that their differences fit int16
        amplitudes = np.empty_like(halves)
        np.subtract(halves[LAG:], halves[:-LAG], out=amplitudes[:-LAG])
        hops = np.abs(amplitudes, out=amplitudes).reshape(len(legs), -1, HOP)[..., :-LAG]
        batch[:] = np.einsum("lhs->lh", hops, dtype=np.int32)
    return sliding_window_view(envelopes, buffer_length // HOP, axis=1)[:, :: CHUNK // HOP]


def find_similar_envelopes(near: Floats, far: Floats) -> Bools:
    """Return whether each chunk's `near` envelope resembles a delayed, attenuated `far` one."""
    length = NEAR_LENGTH // HOP
    near = near[:, -length:]
    near_sums = near.sum(axis=1, keepdims=True)
    near_variances = length * np.vecdot(near, near)[:, None] - near_sums**2
    is_similar = near_variances[:, 0] > (MIN_ENVELOPE_DEVIATION * near_sums[:, 0]) ** 2
    near, near_sums = near[is_similar], near_sums[is_similar]
    far = sliding_window_view(far[is_similar, -length - MAX_DELAY // HOP :], length, axis=1)
    far_sums = np.einsum("clh->cl", far)  # chunks x lags
    far_variances = length * np.einsum("clh,clh->cl", far, far) - far_sums**2
    covariances = length * np.einsum("clh,ch->cl", far, near) - far_sums * near_sums
    deviation_products = np.sqrt(far_variances * near_variances[is_similar])
    is_similar[is_similar] = (
        (covariances > MIN_ENVELOPE_CORRELATION * deviation_products)
        & (covariances < MAX_ENVELOPE_SLOPE * far_variances)
    ).any(axis=1)
    return is_similar


def _make_taper(length: int) -> Floats32:
    """Return a window without steps, which would correlate between the legs."""
    edge_distances = np.minimum(np.arange(length), np.arange(length)[::-1])
    return (np.sin(np.pi / 2 * np.minimum(edge_distances / (2 * HOP), 1)) ** 2).astype(np.float32)


class DelayEstimator:
    _near_taper, _far_taper = _make_taper(NEAR_LENGTH), _make_taper(MAX_DELAY + NEAR_LENGTH)

    def __init__(self) -> None:
        self._last_peak_delay = -MAX_DELAY

    def find_delay(self, near: Pcm, far: Pcm) -> int | None:
        """Return the samples by which `near` lags `far`, or None if they are uncorrelated.

        Both end at the same time, and `far` starts MAX_DELAY samples earlier.
        """
        signals = np.zeros((2, FFT_LENGTH), np.float32)
        np.multiply(near, self._near_taper, out=signals[0, MAX_DELAY : len(far)])
        np.multiply(far, self._far_taper, out=signals[1, : len(far)])
        near_spectrum, far_spectrum = np.fft.rfft(signals, norm="ortho")[:, BINS]
        cross_spectrum = near_spectrum * far_spectrum.conj()
        phases = np.zeros(FFT_LENGTH // 2 + 1, np.complex64)
        phases[BINS] = cross_spectrum * (1 / (np.abs(cross_spectrum) + 1e-6))
        powers = np.fft.irfft(phases)[: MAX_DELAY + 1] ** 2
        delay = int(powers.argmax())
        peak_power, mean_power = powers[delay], powers.mean()
        if peak_power <= MIN_REPEATED_PEAK_RATIO**2 * mean_power:
            return None
        is_repeated = abs(delay - self._last_peak_delay) <= MAX_DELAY_JITTER
        self._last_peak_delay = delay
        return delay if is_repeated or peak_power > MIN_PEAK_RATIO**2 * mean_power else None
