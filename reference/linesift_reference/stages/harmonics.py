"""Harmonic features of a spectrum: the strength and frequency stability of its partials.

The partials of a voice vary continuously in frequency; those of an instrument are stationary.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..signals import Floats
from .history import History

BAND_EDGES = (4, 20, 36, 52, 84, 116)  # FFT bins; widths are multiples of 16 for SIMD
LAGS = (1, 2, 5)  # in spectra, one per 20 ms
ENVELOPE_BIN_COUNT = 7  # length of the moving average that estimates the envelope
POWER_FLOOR = 2.0**-16  # relative to the unwindowed frame energy; masks 16-bit FFT noise
MIN_ENERGY = 2.0**-20
PEAK_LIMIT = 127 / 14  # log2 of power; the device stores one byte, in units of 1/14
PEAK_FLOOR = 1 / 32  # added to mean squares to mask 8-bit quantisation error
HARMONIC_FEATURE_COUNT = (len(BAND_EDGES) - 1) * (2 + len(LAGS))


def compute_spectral_peaks(frames: Floats, power: Floats) -> Floats:
    """Return log2 power above the spectral envelope, for the bins within BAND_EDGES."""
    margin = ENVELOPE_BIN_COUNT // 2
    floor = POWER_FLOOR * (np.einsum("ij,ij->i", frames, frames)[:, None] + MIN_ENERGY)
    log_power = np.log2(power[:, BAND_EDGES[0] - margin : BAND_EDGES[-1] + margin] + floor)
    kernel = np.full(ENVELOPE_BIN_COUNT, 1 / ENVELOPE_BIN_COUNT)
    envelope = sliding_window_view(log_power, ENVELOPE_BIN_COUNT, axis=1) @ kernel
    return np.clip(log_power[:, margin:-margin] - envelope, 0, PEAK_LIMIT)


def compute_band_means(values: Floats) -> Floats:
    band_offsets = np.subtract(BAND_EDGES[:-1], BAND_EDGES[0])
    return np.add.reduceat(values, band_offsets, axis=1) / np.diff(BAND_EDGES)


class Harmonics:
    def __init__(self) -> None:
        self._history = History(LAGS[-1])

    def push(self, frames: Floats, power: Floats) -> Floats:
        """Return, per band: the log energy of the peaks; log(1 - correlation) at each lag; and
        the glide (frequency shift) since the previous spectrum, negative for rising partials."""
        peaks = self._history.extend(compute_spectral_peaks(frames, power))
        energies = compute_band_means(np.square(peaks)) + PEAK_FLOOR
        current_rows = slice(LAGS[-1], None)
        features = [energies[current_rows]]
        for lag in LAGS:
            lagged_rows = slice(LAGS[-1] - lag, len(peaks) - lag)
            differences = peaks[current_rows] - peaks[lagged_rows]
            distance = compute_band_means(np.square(differences)) + 2 * PEAK_FLOOR
            features.append(distance / (energies[current_rows] + energies[lagged_rows]))
        previous_rows = slice(LAGS[-1] - 1, -1)
        padded_peaks = np.pad(peaks[previous_rows], ((0, 0), (1, 1)))
        gradients = padded_peaks[:, 2:] - padded_peaks[:, :-2]
        glide = compute_band_means(peaks[current_rows] * gradients)
        normalised_glide = glide / (energies[current_rows] + energies[previous_rows])
        return np.hstack([np.log(np.hstack(features)), normalised_glide])
