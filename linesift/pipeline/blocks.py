"""A stream that returns its frames in fixed blocks, with their decoded and resampled samples."""

from collections import deque
from typing import Any

import numpy as np

from linesift_codegen.engine.host import convert_packet
from linesift_reference.frames import Block, Frames
from linesift_reference.signals import HOP, RATE, Samples, to_pcm

from ..audio.packets import Packet
from ..audio.samples import INT16
from ..stock import ModelLike
from ..stream import BaseStream


class BlockStream(BaseStream):
    """Buffers 8 kHz samples, and classifies them in multiples of `block_frames` frames.

    The frames equal those of `Stream` on 16-bit input. `options` are those of `Stream`.
    """

    def __init__(
        self, model: ModelLike = "default", *, block_frames: int = 1, **options: Any
    ) -> None:
        super().__init__(model, **options)
        self._block_bytes = 2 * HOP * block_frames
        self._pending = bytearray()  # int16 samples that the engine has not processed
        self._gaps: deque[tuple[int, int]] = deque()  # start and end indices of lost samples

    @property
    def time(self) -> float:
        return self._count_samples() / RATE

    def push(self, samples: Packet) -> Block | None:
        """Like `Stream.push`, but return all complete blocks as one, or None if there is none."""
        pcm = convert_packet(self._converter_address, samples)
        self._pending += to_pcm(self._convert(samples)).data if pcm is None else pcm
        return None if len(self._pending) < self._block_bytes else self._process(self._block_bytes)

    def skip(self, count: int | None = None, *, samples: int | None = None) -> Block | None:
        """Like `Stream.skip`. Lost samples are zeros in `Block.samples`."""
        lost_count, start = self._convert_lost_count(count, samples), self._count_samples()
        if lost_count:
            self._gaps.append((start, start + lost_count))
            self._pending += bytes(2 * lost_count)
        return self._process(self._block_bytes)

    def flush(self) -> Block | None:
        """Return the complete frames of the last, incomplete block."""
        return self._process(2 * HOP)

    def reset(self) -> None:
        super().reset()
        self._pending.clear()
        self._gaps.clear()

    def _count_samples(self) -> int:
        return self._engine.sample_count + len(self._pending) // 2

    def _process(self, alignment_bytes: int) -> Block | None:
        byte_count = len(self._pending) // alignment_bytes * alignment_bytes
        if not byte_count:
            return None
        samples = np.frombuffer(self._pending[:byte_count], INT16)
        del self._pending[:byte_count]
        frames = self._process_with_gaps(samples) if self._gaps else self._engine.push(samples)
        return Block(frames, samples)

    def _process_with_gaps(self, samples: Samples) -> Frames:
        engine, gaps, parts = self._engine, self._gaps, []
        start = engine.sample_count
        end = start + len(samples)
        while gaps and gaps[0][0] < end:
            gap_start, gap_end = gaps.popleft()
            parts.append(engine.push(samples[engine.sample_count - start : gap_start - start]))
            parts.append(engine.skip(min(gap_end, end) - gap_start))
            if gap_end > end:
                gaps.appendleft((end, gap_end))
        parts.append(engine.push(samples[engine.sample_count - start :]))
        return Frames.concatenate(parts)
