"""Live call progress of one channel."""

from typing import Any

from linesift_reference.errors import require_in_range
from linesift_reference.frames import Block, Frames

from ..pipeline.blocks import BlockStream
from ..stock import ModelLike
from ..stream import Packet
from .events import Progress
from .history import BLOCK_FRAMES
from .tracker import ProgressTracker


class CallMonitor:
    """Reports what happens in a call: tones, hold, announcements and talk.

    `options` are those of `Stream`, except that the cepstra are always computed. Audio is
    classified in blocks of `block_frames` frames; a smaller value updates `frames` sooner, costs
    more, and does not change the events.
    """

    def __init__(
        self, model: ModelLike = "default", *, block_frames: int = BLOCK_FRAMES, **options: Any
    ) -> None:
        require_in_range("block_frames", block_frames, 1, BLOCK_FRAMES)
        self._stream = BlockStream(model, block_frames=block_frames, **options | {"mfcc": True})
        self.model, self.rate = self._stream.model, self._stream.rate
        self.frames: Frames | None = None  # completed by the last `push`, `skip` or `finish`
        self._tracker = ProgressTracker(self.model, keep_timeline=False)

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels, in the order of the columns of `Frames.scores`."""
        return self.model.classes

    @property
    def time(self) -> float:
        """The seconds of audio pushed or skipped since the start or the last `reset`."""
        return self._stream.time

    @property
    def is_on_hold(self) -> bool:
        return self._tracker.is_on_hold

    def push(self, samples: Packet) -> list[Progress]:
        """Process `samples` of any length, as `Stream.push` does, and return the new events."""
        self.frames = block = self._stream.push(samples)
        return [] if block is None else self._tracker.push(block.samples, block)

    def skip(self, count: int | None = None, *, samples: int | None = None) -> list[Progress]:
        """Advance the clock by `count` lost samples at `rate`. `samples` is an alias of `count`."""
        return self._process_block(self._stream.skip(count, samples=samples))

    def finish(self) -> list[Progress]:
        """End the call, and return the pending events. Call `reset` before the next call."""
        return self._process_block(self._stream.flush()) + self._tracker.finish()

    def reset(self) -> None:
        """Start a new call. The options are unchanged."""
        self._stream.reset()
        self.frames = None
        self._tracker = ProgressTracker(self.model, keep_timeline=False)

    def _process_block(self, block: Block | None) -> list[Progress]:
        self.frames = block
        return [] if block is None else self._tracker.push(block.samples, block)
