"""Framing of hops, and the power spectrum of each frame."""

import math
from typing import NamedTuple

import numpy as np

from ..signals import BINS, FRAME, FULL_SCALE, HOP, Floats

FRAMES_PER_CHUNK = 256  # keeps the FFT buffers in cache


class FrameViews(NamedTuple):
    """Overlapping views of one buffer. They share memory, so DC cannot be subtracted in place."""

    views: Floats
    dc: Floats  # frames x 1

    def subtract_dc(self, rows: slice = slice(None), out: Floats | None = None) -> Floats:
        return np.subtract(self.views[rows], self.dc[rows], out=out)


class Framer:
    """Framing, DC estimation and pre-emphasis. Frame n ends at sample 80n + 79."""

    def __init__(self, preemphasis: float, remove_dc: bool = False) -> None:
        self._preemphasis = preemphasis
        self._remove_dc = remove_dc
        self._overlap: Floats | None = None

    def push(self, hops: Floats) -> FrameViews:
        if self._overlap is None:
            # Zero padding before a signal with a DC offset would cause a broadband transient.
            padding_value = hops[0, 0] if self._remove_dc else 0
            self._overlap = np.full(FRAME - HOP + 1, padding_value, hops.dtype)
        samples = np.concatenate([self._overlap, hops.ravel()])
        self._overlap = samples[hops.size :].copy()
        signal = samples[1:]
        if self._preemphasis:
            signal = signal - self._preemphasis * samples[:-1]
        means = (
            _compute_frame_means(samples[1:])
            if self._remove_dc
            else np.zeros(len(hops), hops.dtype)
        )
        views = _make_strided_windows(signal, FRAME, HOP)
        return FrameViews(views, (1 - self._preemphasis) * means[:, None])


def _compute_frame_means(samples: Floats) -> Floats:
    """Return the mean of each frame, rounded to one 16-bit LSB as on the device."""
    chunk_size = math.gcd(FRAME, HOP)
    chunk_sums = samples.reshape(-1, chunk_size) @ np.ones(chunk_size, samples.dtype)
    windows = _make_strided_windows(chunk_sums, FRAME // chunk_size, HOP // chunk_size)
    return np.floor(np.einsum("ij->i", windows) * (FULL_SCALE / FRAME) + 0.5) / FULL_SCALE


def _make_strided_windows(values: Floats, length: int, stride: int) -> Floats:
    """Like `sliding_window_view`, whose argument checks cost more than the FFT of one packet."""
    shape, item_size = ((len(values) - length) // stride + 1, length), values.itemsize
    return np.ndarray(shape, values.dtype, values, strides=(stride * item_size, item_size))


@np.errstate()  # restores the ufunc buffer size on return
def compute_spectrum(frame_views: FrameViews, taper: Floats) -> Floats:
    """Return frames x bins of power, in the dtype of `frame_views`."""
    np.setbufsize(FRAME)  # otherwise NumPy copies several rows to its buffer for each ufunc
    frame_count, dtype = len(frame_views.views), frame_views.views.dtype
    # Compensates for norm="forward". With the default norm, NumPy promotes float32 to float64.
    window = (FRAME * taper).astype(dtype)
    power = np.empty((frame_count, BINS + 1), dtype)
    frame_buffer = np.empty((min(frame_count, FRAMES_PER_CHUNK), FRAME), dtype)
    fft_buffer = np.empty((len(frame_buffer), BINS + 1), np.result_type(dtype, np.complex64))
    for start in range(0, frame_count, FRAMES_PER_CHUNK):
        rows, buffer_rows = slice(start, start + FRAMES_PER_CHUNK), slice(frame_count - start)
        frames = frame_views.subtract_dc(rows, out=frame_buffer[buffer_rows])
        frames *= window
        spectra = np.fft.rfft(frames, norm="forward", out=fft_buffer[buffer_rows])
        components = spectra.ravel().view(dtype)  # interleaved real and imaginary parts
        np.square(components, out=components)
        np.add(components[::2], components[1::2], out=power[rows].ravel())
    return power[:, :BINS]
