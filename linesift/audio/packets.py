"""Decodes packets: arrays, or bytes that may end in the middle of a sample."""

from functools import cache
from typing import Any

import numpy as np

from linesift_codegen.engine.host import ffi, get_address
from linesift_reference.errors import LinesiftError, OptionError, require
from linesift_reference.signals import Samples, to_pcm

from .headerless import normalise_encoding
from .pcm import decode_samples
from .samples import INT16, as_samples, check_samples

type Packet = bytes | bytearray | memoryview | Samples
DTYPES = {"s16le": "<i2", "s16be": ">i2", "f32le": "<f4", "ulaw": "u1", "alaw": "u1"}


class PacketDecoder:
    """Validates and decodes any packet.

    `converter_address` points to the lsift_converter_t with which the C code decodes and resamples
    the usual formats: G.711 and s16le bytes, and contiguous int16 and float32 arrays.
    """

    def __init__(self, encoding: str | None, resampler_state: Any = None) -> None:
        self._encoding = None if encoding is None else normalise_encoding(str(encoding))
        require(
            self._encoding in (None, *DTYPES),
            f"stream encoding must be one of {', '.join(DTYPES)}, not {encoding!r}",
            OptionError,
        )
        self._dtype = np.dtype(DTYPES[self._encoding] if self._encoding else "V1")
        self._resampler_state = resampler_state  # keeps the allocation alive
        self._converter = ffi.new("lsift_converter_t *", {"resampler": resampler_state or ffi.NULL})
        if self._dtype == np.uint8:
            self._converter.decode_table = _build_decode_table(self._encoding)
        self.converter_address = get_address(self._converter)
        self.reset()

    def reset(self) -> None:
        self._set_pending_bytes(b"")

    def decode_packet(self, packet: Packet) -> Samples:
        """Return the samples of `packet` as a 1-D array, without resampling."""
        if isinstance(packet, memoryview) and packet.itemsize > 1:
            packet = np.asarray(packet)  # a typed view contains decoded samples
        if isinstance(packet, bytes | bytearray | memoryview):
            packet = self._decode_bytes(bytes(packet))
        elif self._encoding and getattr(packet, "dtype", None) == np.uint8 and packet.ndim == 1:
            packet = self._decode_bytes(packet.tobytes())
        samples = as_samples(packet)
        if samples.ndim != 1:
            raise LinesiftError(
                f"samples must be a 1-D array of one channel, not of shape {samples.shape}"
            )
        return check_samples(samples)

    def _decode_bytes(self, packet: bytes) -> Samples:
        if not self._encoding:
            raise LinesiftError('bytes need their encoding, as in Stream(encoding="s16le")')
        data = self._pending_bytes + packet
        values = np.frombuffer(data, self._dtype, len(data) // self._dtype.itemsize)
        self._set_pending_bytes(data[values.nbytes :])
        return decode_samples(data, self._encoding) if self._dtype == np.uint8 else values

    def _set_pending_bytes(self, incomplete_sample: bytes) -> None:
        self._pending_bytes = incomplete_sample
        self._converter.accepts_pcm_bytes = self._dtype == INT16 and not incomplete_sample


@cache
def _build_decode_table(encoding: str) -> Any:
    """Return the int16 value of each byte in the G.711 `encoding`, as a C array."""
    return ffi.new("int16_t[]", to_pcm(decode_samples(bytes(range(256)), encoding)).tolist())
