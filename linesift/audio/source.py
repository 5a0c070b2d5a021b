"""The result type and the limits that all decoders share."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from linesift_reference.errors import require_in_range
from linesift_reference.signals import RATE, Samples

from ..pipeline.resampler import MAX_RATE, MIN_RATE

MAX_BLOCK_SAMPLES = 1 << 20  # summed over all channels
MAX_CHANNELS = 256

type WarningHandler = Callable[[str], None]


class Source(NamedTuple):
    sample_rate: int
    channel_count: int
    blocks: Iterator[Samples]  # samples x channels


def check_layout(sample_rate: object, channel_count: object) -> None:
    require_in_range("the sample rate", sample_rate, MIN_RATE, MAX_RATE)
    require_in_range("the number of channels", channel_count, 1, MAX_CHANNELS)


def compute_block_length(sample_rate: int, channel_count: int) -> int:
    """Return the samples per channel of a block that fits MAX_BLOCK_SAMPLES after upsampling."""
    check_layout(sample_rate, channel_count)
    return MAX_BLOCK_SAMPLES * min(sample_rate, RATE) // RATE // channel_count


def format_truncation_warning(seconds: float) -> str:
    return f"truncated after {seconds:.2f} s; using the available audio"
