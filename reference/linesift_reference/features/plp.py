"""Perceptual linear prediction (PLP) and RASTA-PLP, after Hermansky."""

import numpy as np

from ..signals import RATE, Floats
from ..stages.history import History
from .classical import BIN_FREQUENCIES_HZ
from .lpc import compute_lpc_cepstra, solve_levinson

PLP_ORDER = 12
BAND_COUNT = 17  # about one per Bark, from 0 Hz to the Nyquist frequency
MIN_BAND_POWER = 1e-7  # equal to the default floor of the mel bands
RASTA_NUMERATOR = np.array([-0.2, -0.1, 0.0, 0.1, 0.2])  # oldest frame first
RASTA_POLE = 0.94

_CENTRES_BARK = np.linspace(0, 6 * np.arcsinh(RATE / 2 / 600), BAND_COUNT)
_OFFSETS_BARK = 6 * np.arcsinh(BIN_FREQUENCIES_HZ / 600) - _CENTRES_BARK[:, None]
BARK_BANK = 10 ** np.minimum(0, np.minimum(_OFFSETS_BARK + 0.5, -2.5 * (_OFFSETS_BARK - 0.5)))
_SQUARED_CENTRES_HZ = np.square(600 * np.sinh(_CENTRES_BARK / 6))
EQUAL_LOUDNESS = (
    np.square(_SQUARED_CENTRES_HZ / (_SQUARED_CENTRES_HZ + 1.6e5))
    * (_SQUARED_CENTRES_HZ + 1.44e6)
    / (_SQUARED_CENTRES_HZ + 9.61e6)
)


def compute_bark_bands(power: Floats) -> Floats:
    return np.maximum(power @ BARK_BANK.T, MIN_BAND_POWER)


def fit_all_pole_model(bands: Floats) -> tuple[Floats, Floats]:
    """Return the LPC polynomials and prediction errors of the loudness spectra of `bands`."""
    loudness = np.cbrt(bands * EQUAL_LOUDNESS)
    loudness[:, [0, -1]] = loudness[:, [1, -2]]  # the edge bands are truncated
    return solve_levinson(np.fft.irfft(loudness)[:, : PLP_ORDER + 1])


def compute_plp(power: Floats, *, gain: bool = True) -> Floats:
    """Return the natural log of the all-pole spectrum per band; level-invariant without `gain`."""
    polynomials, prediction_error = fit_all_pole_model(compute_bark_bands(power))
    log_spectra = -2 * np.log(np.abs(np.fft.rfft(polynomials, 2 * (BAND_COUNT - 1))))
    return log_spectra + gain * np.log(prediction_error)[:, None]


class RastaPlp:
    """PLP cepstra of log bands that are band-pass filtered over time, which removes a stationary
    channel response."""

    def __init__(self) -> None:
        self._initial_log_bands: Floats | None = None
        self._history = History(len(RASTA_NUMERATOR) - 1)
        self._last_output: Floats | float = 0.0

    def push(self, power: Floats) -> Floats:
        log_bands = np.log(compute_bark_bands(power))
        if self._initial_log_bands is None:  # subtracted, so the filter has no initial transient
            self._initial_log_bands = log_bands[0].copy()
        outputs = self._history.push_windows(log_bands - self._initial_log_bands) @ RASTA_NUMERATOR
        outputs[0] += RASTA_POLE * self._last_output
        for stride in 2 ** np.arange((len(log_bands) - 1).bit_length()):  # recursive doubling
            outputs[stride:] += RASTA_POLE**stride * outputs[:-stride]
        self._last_output = outputs[-1].copy()
        return compute_lpc_cepstra(*fit_all_pole_model(np.exp(outputs)))
