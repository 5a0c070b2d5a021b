"""Removes an echo of known delay from one window of audio, in the short-time Fourier domain.

`cancel_echo` subtracts the part that is linear in the far leg. Codecs and reverberation leave a
residual, which `ResidualSuppressor` replaces with noise at the near leg's floor. The result is
meant for the classifier, not for listening. A cell is one band of one frame.
"""

from collections import deque
from functools import cache
from itertools import cycle
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Pcm = NDArray[np.int16]
type Floats32 = NDArray[np.float32]
type Spectra = NDArray[np.complex64]  # frames x bins

# Lengths in samples at 8 kHz.
HOP = 128
HISTORY, CHUNK, LOOK_AHEAD = 16 * HOP, 32 * HOP, 15 * HOP
WINDOW = HISTORY + CHUNK + LOOK_AHEAD + HOP
FRAME_COUNT = WINDOW // HOP - 1
CHUNK_FRAMES = slice(HISTORY // HOP, (HISTORY + CHUNK) // HOP)
BAND_COUNT = 16
BAND_WIDTH = HOP // BAND_COUNT  # bins; the bin at 4 kHz is not processed
MIN_POWER = 1.0  # of a cell, in squared int16 units

MAX_GAIN = 10 ** (-7.5 / 10)  # of the echo's power; a louder copy is dual mono or panned audio
MIN_COPY_COHERENCE = 0.7  # the fraction of the near leg's power that such a copy explains
MAX_BIN_GAIN = 0.7  # of the amplitude; above it, the near leg is the source of the sound
ITERATION_COUNT = 2  # of the reweighted fit

TAIL_DECAY = 0.6  # of the residual's power per frame
HISTORY_CHUNK_COUNT = 12  # over which the gains and the noise are estimated
LEAK_QUANTILE = NOISE_QUANTILE = 0.3  # low, because double talk only raises the estimates
MIN_LEAK, MAX_LEAK = 0.003, 1.0  # the residual's gain, relative to that of the linear echo
RESIDUAL_MARGIN, NOISE_MARGIN = 8.0, 4.0  # factors over the estimated powers
MIN_NEAR_EXCESS = 1.0  # mean over NEAR_RADIUS of a frame's log power over the margins, all bands
NEAR_RADIUS = 3  # frames
QUIET_FRAME_COUNT = 8  # of a chunk and its look-ahead, from which the noise is estimated
NOISE_CHUNK_COUNT = 7  # the period of the synthetic noise

TAPER = np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP)).astype(np.float32)
# Sums the squared real and imaginary parts of a frame's bins into bands.
BAND_MATRIX = np.eye(BAND_COUNT, dtype=np.float32).repeat(2 * BAND_WIDTH, axis=0)
_lags = np.subtract.outer(np.arange(FRAME_COUNT), np.arange(FRAME_COUNT))
TAIL_MATRIX = np.where(_lags >= -1, TAIL_DECAY ** np.abs(_lags), 0).astype(np.float32)
NEAR_MATRIX = ((np.abs(_lags) <= NEAR_RADIUS) / (2 * NEAR_RADIUS + 1)).astype(np.float32)


class Cancellation(NamedTuple):
    near: Spectra
    residual: Spectra  # `near` without the linear echo
    near_cells: Floats32  # powers, as frames x bands
    residual_cells: Floats32
    far_cells: Floats32
    gain: float  # the power of the linear echo over that of the far leg
    cancelled_fraction: float  # of the near leg's power


def cancel_echo(near: Pcm, far: Pcm) -> Cancellation | None:
    """Fit one complex gain per bin to WINDOW samples of `near` and of the aligned `far`.

    The least-squares fit is reweighted by the inverse of the residual's power, so that cells with
    a near talker have little influence. No gain is carried over, so a path may change at any time.
    Return None if the gain exceeds MAX_GAIN.
    """
    near_spectra, far_spectra = _compute_spectra(near), _compute_spectra(far)
    far_squares, products = _compute_squares(far_spectra), near_spectra * far_spectra.conj()
    residual_cells = near_cells = _compute_squares(near_spectra) @ BAND_MATRIX + MIN_POWER
    far_totals = far_squares.sum(axis=0)
    far_totals = far_totals[::2] + far_totals[1::2] + MIN_POWER
    near_power, far_power = near_cells.sum(), far_totals.sum()
    # Unweighted, because independent noise in the pauses biases the weighted gains towards 0.
    coherent_power = np.abs(products.sum(axis=0)) ** 2 @ (1 / far_totals)
    if coherent_power > max(MAX_GAIN * far_power, MIN_COPY_COHERENCE * near_power):
        return None
    # Digital silence, as in padding or lost packets, says nothing about the gain.
    has_signal = (near_cells.max(axis=1, keepdims=True) > 2 * MIN_POWER).astype(np.float32)
    for _ in range(ITERATION_COUNT):
        weights = np.divide(has_signal, residual_cells, dtype=np.float32)
        far_sums = _sum_frames(far_squares, weights)
        gains = _sum_frames(products.view(np.float32), weights).view(np.complex64)
        gains /= far_sums[::2] + far_sums[1::2] + 1e-6
        bin_gains = np.abs(gains)
        gains *= bin_gains < MAX_BIN_GAIN
        residual = near_spectra - gains * far_spectra
        residual_cells = _compute_squares(residual) @ BAND_MATRIX + MIN_POWER
    gain = float(bin_gains**2 @ far_totals / far_power)
    if gain > MAX_GAIN:
        return None
    return Cancellation(
        near_spectra,
        residual,
        near_cells,
        residual_cells,
        far_squares @ BAND_MATRIX,
        gain,
        float(1 - np.minimum(residual_cells, near_cells).sum() / near_power),
    )


class ResidualSuppressor:
    """Estimates the residual's gain and the near leg's noise, and synthesises the corrections."""

    def __init__(self) -> None:
        self.gain = 0.0  # the recent median of `Cancellation.gain`
        self._gains: deque[float] = deque(maxlen=HISTORY_CHUNK_COUNT)
        self._leaks: deque[Floats32] = deque(maxlen=HISTORY_CHUNK_COUNT)  # by band
        self._noises: deque[tuple[float, Floats32]] = deque(maxlen=HISTORY_CHUNK_COUNT)
        self._overlap: Floats32 | None = None  # the second half of the last corrected frame
        self._noise_chunks = cycle(range(NOISE_CHUNK_COUNT))

    def compute_correction(self, cancellation: Cancellation | None) -> Floats32 | None:
        """Return the CHUNK samples to add to the near leg, or None if they are all 0."""
        overlap, self._overlap = self._overlap, None
        if cancellation is None and overlap is None:
            return None
        hops = np.zeros((CHUNK // HOP + 1, HOP), np.float32)
        if overlap is not None:
            hops[0] = overlap
        if cancellation is not None:
            spectra = self._suppress_residual(cancellation) - cancellation.near[CHUNK_FRAMES]
            frames = np.fft.irfft(spectra, 2 * HOP, norm="ortho") * TAPER
            hops[:-1] += frames[:, :HOP]
            hops[1:] += frames[:, HOP:]
            self._overlap = hops[-1]
        return hops[:-1].ravel()

    def _suppress_residual(self, cancellation: Cancellation) -> Spectra:
        """Return the frames of the chunk without the echo."""
        near, residual, near_cells, residual_cells, far_cells, gain, _ = cancellation
        noise_squares = self._update_noise(residual, residual_cells)
        noise_cells = noise_squares @ BAND_MATRIX + MIN_POWER
        cells = np.minimum(residual_cells, near_cells)
        tail_cells = TAIL_MATRIX @ far_cells
        leaks = self._update_leaks(gain, cells - noise_cells, tail_cells)
        echo_cells = RESIDUAL_MARGIN * leaks * tail_cells
        excess = np.log(np.maximum(cells / (echo_cells + NOISE_MARGIN * noise_cells), 1))
        has_near_sound = (NEAR_MATRIX @ excess.sum(axis=1) > MIN_NEAR_EXCESS)[:, None]
        is_replaced = (echo_cells > noise_cells) & ~(has_near_sound & (cells > echo_cells / 2))

        spectra = near[CHUNK_FRAMES].copy()
        noise_amplitudes = np.sqrt(noise_squares[::2] + noise_squares[1::2])
        noise = _make_white_noise()[next(self._noise_chunks)] * noise_amplitudes
        for source, is_selected in (
            (residual[CHUNK_FRAMES], residual_cells < near_cells),
            (noise, is_replaced),
        ):
            np.copyto(spectra, source, where=is_selected[CHUNK_FRAMES].repeat(BAND_WIDTH, axis=1))
        return spectra

    def _update_noise(self, residual: Spectra, residual_cells: Floats32) -> Floats32:
        """Return the mean squares of the quietest frames of a recent chunk."""
        frames = slice(CHUNK_FRAMES.start, None)  # the history may precede the recording
        quiet_indices = residual_cells[frames].sum(axis=1).argsort()[:QUIET_FRAME_COUNT]
        squares: Floats32 = _compute_squares(residual[frames][quiet_indices]).sum(axis=0)
        squares /= QUIET_FRAME_COUNT
        self._noises.append((float(squares.sum()), squares))
        return sorted(self._noises, key=itemgetter(0))[int(NOISE_QUANTILE * len(self._noises))][1]

    def _update_leaks(
        self, gain: float, residual_cells: Floats32, tail_cells: Floats32
    ) -> Floats32:
        """Return each band's gain from `tail_cells` to the residual."""
        self._gains.append(gain)
        self.gain = sorted(self._gains)[len(self._gains) // 2]
        self._leaks.append(residual_cells.sum(axis=0) / (tail_cells.sum(axis=0) + MIN_POWER))
        leaks: Floats32 = np.sort(self._leaks, axis=0)[int(LEAK_QUANTILE * len(self._leaks))]
        return leaks.clip(MIN_LEAK * self.gain, MAX_LEAK * self.gain)


def _compute_spectra(samples: Pcm) -> Spectra:
    hops = samples.astype(np.float32).reshape(-1, HOP)
    frames = np.concatenate([hops[:-1], hops[1:]], axis=1)
    frames *= TAPER
    return np.ascontiguousarray(np.fft.rfft(frames, norm="ortho")[:, :HOP], np.complex64)


def _compute_squares(spectra: Spectra) -> Floats32:
    """Return the squared real and imaginary parts, interleaved."""
    return np.square(spectra.view(np.float32))


def _sum_frames(values: Floats32, cell_weights: Floats32) -> Floats32:
    """Return the weighted sum over frames of interleaved real and imaginary `values`."""
    band_values = values.reshape(FRAME_COUNT, BAND_COUNT, -1).transpose(1, 0, 2)
    sums: Floats32 = np.ascontiguousarray(cell_weights.T)[:, None] @ band_values
    return sums.ravel()


@cache
def _make_white_noise() -> Spectra:
    """Return chunks x frames x bins. The power is 2, of which the overlap-add retains half."""
    shape = NOISE_CHUNK_COUNT, CHUNK // HOP, 2 * HOP
    return np.random.default_rng(0).standard_normal(shape, np.float32).view(np.complex64)
