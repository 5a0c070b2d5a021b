"""Classical scalar features. Each maps one row per frame to one value per frame."""

import numpy as np

from ..signals import BINS, FRAME, FRAME_RATE, RATE, Floats
from ..stages.history import History
from .trailing import TrailingWindow

BIN_FREQUENCIES_HZ = np.arange(BINS) * RATE / FRAME
ROLLOFF_FRACTION = 0.85


def compute_zero_crossing_rate(frames: Floats) -> Floats:
    """Return the fraction of adjacent sample pairs that differ in sign. Zero counts as positive."""
    return np.count_nonzero(np.diff(frames < 0), axis=1) / (frames.shape[1] - 1)


def normalise_magnitudes(power: Floats) -> Floats:
    """Return magnitude spectra with unit L1 norm; zeros for digital silence."""
    magnitudes = np.sqrt(power)
    return magnitudes / (magnitudes.sum(axis=1, keepdims=True) + 1e-30)


def compute_centroid(power: Floats) -> Floats:
    return normalise_magnitudes(power) @ BIN_FREQUENCIES_HZ


def compute_rolloff(power: Floats) -> Floats:
    """Return the lowest frequency in Hz at which the cumulative magnitude reaches 85%."""
    cumulative_magnitudes = normalise_magnitudes(power).cumsum(axis=1)
    return BIN_FREQUENCIES_HZ[(cumulative_magnitudes >= ROLLOFF_FRACTION).argmax(axis=1)]


class SpectralFlux:
    """Euclidean distance between the normalised magnitude spectra of consecutive frames."""

    def __init__(self) -> None:
        self._history = History(1)

    def push(self, power: Floats) -> Floats:
        magnitudes = self._history.extend(normalise_magnitudes(power))
        return np.linalg.norm(np.diff(magnitudes, axis=0), axis=1)


class LowEnergyRatio:
    """Fraction of the frames in the last second whose RMS is below half their mean RMS."""

    def __init__(self) -> None:
        self._window = TrailingWindow(FRAME_RATE)

    def push(self, frames: Floats) -> Floats:
        norms = np.sqrt(np.einsum("ij,ij->i", frames, frames))
        return self._window.compute_fraction_below(norms, 0.5)
