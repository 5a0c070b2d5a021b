"""Binding of the C runtime's decimator."""

from threading import Lock

import numpy as np
from numpy.typing import NDArray

from linesift_reference.signals import RATE, Samples, to_pcm
from linesift_reference.stages.decimator import require_sample_rate

from .host import ffi, lib


class Decimator:
    """Decimates one channel from `rate` Hz to 8 kHz."""

    def __init__(self, rate: int) -> None:
        require_sample_rate(rate)
        self._state, self._factor = ffi.new("lsift_decimator_t *"), rate // RATE
        self._lock = Lock()  # CFFI releases the GIL; a data race would write out of bounds
        lib.lsift_decimator_init(self._state, rate)

    def set_rate(self, rate: int) -> None:
        require_sample_rate(rate)
        with self._lock:
            self._factor = rate // RATE
            lib.lsift_decimator_set_rate(self._state, rate)

    def push(self, samples: Samples) -> NDArray[np.int16]:
        pcm = to_pcm(samples)
        with self._lock:
            output = np.empty(len(pcm) // self._factor + 1, np.int16)
            output_count = lib.lsift_decimate(
                self._state, ffi.from_buffer(pcm), len(pcm), 1, ffi.from_buffer(output), len(output)
            )
        return output[:output_count]
