"""Checks and conversions for arrays of samples."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linesift_reference.errors import LinesiftError
from linesift_reference.signals import FULL_SCALE, Floats, Samples

INT16, FLOAT32 = np.dtype(np.int16), np.dtype(np.float32)
MAX_FLOAT_PEAK = 4.0  # lossy decoders overshoot 1; higher peaks indicate unscaled integers


def as_samples(samples: Any) -> Samples:
    """Convert `samples` to an int16 or float array."""
    if type(samples) is np.ndarray and samples.dtype.kind == "f":
        return samples
    if isinstance(samples, bytes | bytearray):
        raise LinesiftError("samples must be an array; for PCM bytes, np.frombuffer(data, '<i2')")
    try:
        array = np.asarray(samples)
    except ValueError as error:
        raise LinesiftError("samples must be an array, but the rows differ in length") from error
    if array.dtype.kind == "i" and array.itemsize == 2:
        return array.astype(INT16, copy=False)
    if array.dtype.kind != "f":
        raise LinesiftError(f"samples must be int16, or float in [-1, 1], not {array.dtype}")
    return array


def check_samples(samples: Any) -> Samples:
    """Like `as_samples`, but also require floats to be finite and at most MAX_FLOAT_PEAK."""
    array = as_samples(samples)
    if array.dtype.kind == "i" or not array.size:
        return array
    # On a packet, argmax and argmin take a third of the time of max and min. Both stop at a NaN.
    peak = max(array.item(array.argmax()), -array.item(array.argmin()))
    if peak <= MAX_FLOAT_PEAK:
        return array
    if not np.isfinite(peak):
        raise LinesiftError("samples contain NaN or infinity")
    raise LinesiftError(
        f"float samples must be in [-1, 1], but reach {peak:g}; divide 16-bit values by 32768"
    )


def to_float32(block: Samples) -> NDArray[np.float32]:
    if block.dtype == INT16:
        return np.multiply(block, 1 / FULL_SCALE, dtype=np.float32, order="C")
    return np.ascontiguousarray(block, np.float32)


def align_blocks(blocks: Iterable[Floats], alignment: int) -> Iterator[Floats]:
    """Regroup `blocks` into lengths that are multiples of `alignment`; yield any remainder last."""
    pending_blocks: list[Floats] = []
    pending_count = 0
    for block in blocks:
        pending_blocks.append(block)
        pending_count += len(block)
        if aligned_count := pending_count // alignment * alignment:
            samples = np.concatenate(pending_blocks) if len(pending_blocks) > 1 else block
            yield samples[:aligned_count]
            pending_count -= aligned_count
            pending_blocks = [samples[aligned_count:]] if pending_count else []
    if pending_count:
        yield np.concatenate(pending_blocks)
