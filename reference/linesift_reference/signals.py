"""Framing constants, array types and sample format conversion."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE = 8000  # sample rate in Hz
HOP = 80  # new samples per frame
FRAME = 256  # FFT length in samples
BINS = FRAME // 2  # excludes the Nyquist bin, which is in no mel band
FRAME_RATE = RATE // HOP
FULL_SCALE = 32768
# As float32 arrays, these promote float16 input and avoid a scalar conversion per packet.
_PCM_SCALE, _MIN_PCM, _MAX_PCM = (
    np.array(value, "f") for value in (FULL_SCALE, -FULL_SCALE, FULL_SCALE - 1)
)

type Bools = NDArray[np.bool_]
type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Samples = NDArray[np.int16] | Floats  # floats are in [-1, 1]


def to_floats(samples: Samples) -> Floats:
    scale = 1 / FULL_SCALE if samples.dtype == np.int16 else 1.0
    return np.multiply(samples, scale, dtype=np.float64)


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    if samples.dtype == np.int16:
        return np.ascontiguousarray(samples, np.int16)
    pcm = samples * _PCM_SCALE
    return np.rint(pcm, pcm).clip(_MIN_PCM, _MAX_PCM, pcm).astype(np.int16)


def to_frames(seconds: float) -> int:
    return round(seconds * FRAME_RATE)
