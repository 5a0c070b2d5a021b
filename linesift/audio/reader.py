"""One reader for files, pipes and arrays."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linesift_reference.errors import require
from linesift_reference.signals import RATE, Samples, to_pcm

from ..common.messages import emit_warning, prefix_errors
from ..pipeline.resampler import Resampler
from .decoders import Decoder
from .headerless import UNSPECIFIED_FORMAT, HeaderlessFormat
from .mixer import mix_blocks
from .samples import as_samples, check_samples
from .source import MAX_CHANNELS, Source, check_layout, compute_block_length

STDIN = "-"
type FilePath = str | os.PathLike[str]


class Audio:
    """An open recording. Read it once, with either `read_native_blocks` or `read_blocks`."""

    def __init__(self, name: str, source: Source, *, mix: bool, live: bool = False) -> None:
        check_layout(source.sample_rate, source.channel_count)
        self.name = name
        self.sample_rate = source.sample_rate
        self.channel_count = 1 if mix else source.channel_count
        self.live = live
        self._blocks = self._check_and_count_samples(source.blocks)
        if self.channel_count < source.channel_count:
            self._blocks = mix_blocks(self._blocks, self.sample_rate, source.channel_count)
        self._sample_count = 0

    @property
    def duration(self) -> float:
        """Seconds read so far."""
        return round(self._sample_count / self.sample_rate, 6)

    def read_native_blocks(self) -> Iterator[Samples]:
        """Yield int16 or float blocks (samples x channels) at `sample_rate`."""
        with prefix_errors(self.name):
            yield from self._blocks
            require(self._sample_count, "contains no audio")

    def read_blocks(self) -> Iterator[NDArray[np.int16]]:
        """Yield int16 blocks (samples x channels) resampled to 8 kHz."""
        if self.sample_rate == RATE:
            yield from map(to_pcm, self.read_native_blocks())
            return
        resamplers = [Resampler(self.sample_rate) for _ in range(self.channel_count)]
        for block in map(to_pcm, self.read_native_blocks()):
            yield np.stack(
                [resampler.push(block[:, channel]) for channel, resampler in enumerate(resamplers)]
            ).T

    def _check_and_count_samples(self, blocks: Iterator[Samples]) -> Iterator[Samples]:
        for block in map(check_samples, blocks):
            self._sample_count += len(block)
            yield block


@contextmanager
def open_audio(
    path: FilePath, headerless: HeaderlessFormat = UNSPECIFIED_FORMAT, *, mix: bool = False
) -> Iterator[Audio]:
    """Open a file, a pipe, or standard input ("-"). `mix` downmixes to mono."""
    headerless.check()
    name = "standard input" if path == STDIN else os.fspath(path)
    with ExitStack() as stack:
        with prefix_errors(name):
            require(
                not name.lower().endswith(".npz"), "is a model, not audio; pass it with --model"
            )
            file = stack.enter_context(
                io.FileIO(os.dup(sys.stdin.fileno()) if path == STDIN else path)
            )
            require(not file.isatty(), "is a terminal, not audio")
            decoder = Decoder(
                file,
                to_system_path(path),
                stack,
                lambda message: emit_warning(f"{name}: {message}"),
            )
            audio = Audio(name, decoder.open(headerless), mix=mix, live=decoder.live)
        yield audio


def is_live(path: FilePath) -> bool:
    """Return whether `path` is a pipe or a device, without opening it."""
    try:
        return not stat.S_ISREG(os.stat(sys.stdin.fileno() if path == STDIN else path).st_mode)  # noqa: PTH116
    except OSError:
        return False


def to_system_path(path: FilePath) -> str:
    return "/dev/stdin" if path == STDIN else os.fspath(path)


def wrap_samples(samples: Any, sample_rate: Any, *, mix: bool = False) -> Audio:
    """Wrap a 1-D array of samples, or a 2-D array of samples x channels, as `Audio`."""
    array = as_samples(samples)
    require(sample_rate is not None, "rate is required for an array of samples, e.g. rate=8000")
    require(
        array.ndim == 1 or (array.ndim == 2 and array.shape[1] <= min(MAX_CHANNELS, len(array))),
        f"samples must be 1-D, or samples x channels, but have shape {array.shape}",
    )
    sample_matrix = array[:, None] if array.ndim == 1 else array
    if isinstance(sample_rate, float) and sample_rate.is_integer():
        sample_rate = int(sample_rate)
    block_length = compute_block_length(sample_rate, sample_matrix.shape[1])
    blocks = (
        sample_matrix[start : start + block_length]
        for start in range(0, len(sample_matrix), block_length)
    )
    return Audio("the array", Source(sample_rate, sample_matrix.shape[1], blocks), mix=mix)


def read_channels(
    path: FilePath, headerless: HeaderlessFormat = UNSPECIFIED_FORMAT, *, mix: bool = False
) -> list[NDArray[np.int16]]:
    """Decode a whole recording and return one 8 kHz array per channel."""
    with open_audio(path, headerless, mix=mix) as audio:
        return list(np.ascontiguousarray(np.concatenate(list(audio.read_blocks())).T))
