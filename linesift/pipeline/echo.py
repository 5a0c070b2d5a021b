"""Removes each leg's echo from the other leg of a two-channel call, before classification.

For each direction, `far` is the leg that may leak, and `near` the leg that is corrected. The audio
is processed in chunks, each within a buffer:

    | MAX_DELAY, for the far leg | history | chunk | look-ahead |

Invariants:
- Chunks start at fixed sample indices, so the output is independent of block size.
- Every input sample is output exactly once, in order. `finish` outputs the remaining samples.
- A leg is output unmodified until a delayed copy of the other leg's waveform is found in it.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from linesift_reference.signals import Floats

from .echo_delay import (
    MAX_DELAY,
    DelayEstimator,
    compute_envelopes,
    find_similar_envelopes,
)
from .echo_filter import (
    CHUNK,
    HISTORY,
    HOP,
    LOOK_AHEAD,
    WINDOW,
    Cancellation,
    Floats32,
    Pcm,
    ResidualSuppressor,
    cancel_echo,
)

BUFFER = MAX_DELAY + WINDOW
CHUNK_START = MAX_DELAY + HISTORY
MIN_CANCELLED_FRACTION = 0.5  # of the near leg's power; below it, the delay is estimated again
MIN_ECHO_OVER_FLOOR = 0.7  # the echo's peak over the near leg's floor, as amplitudes
MIN_ECHO_ENVELOPE = 3 * HOP  # white noise at about -76 dBov
FLOOR_CHUNK_COUNT = 12
TAIL_HOPS = 8  # of reverberation


class EchoSuppressor:
    """Takes and returns both legs' samples at 8 kHz. The output lags by at most 0.77 s."""

    def __init__(self) -> None:
        self._pending: Pcm = np.zeros((2, CHUNK_START), np.int16)
        self._paths = _EchoPath(), _EchoPath()  # by near leg

    def push(self, block: Sequence[Pcm]) -> list[Pcm]:
        pending_count = self._pending.shape[1]
        legs = np.empty((2, pending_count + len(block[0])), np.int16)
        legs[:, :pending_count] = self._pending
        legs[0, pending_count:], legs[1, pending_count:] = block
        starts = range(0, legs.shape[1] - BUFFER + 1, CHUNK)
        output = list(legs[:, CHUNK_START : CHUNK_START + len(starts) * CHUNK])
        self._pending = legs[:, len(starts) * CHUNK :].copy()
        if not starts:
            return output
        envelopes = compute_envelopes(legs, BUFFER)
        for near, path in enumerate(self._paths):
            far = 1 - near
            similarities = find_similar_envelopes(envelopes[near], envelopes[far]).tolist()
            for index, (start, is_similar) in enumerate(zip(starts, similarities, strict=True)):
                if not is_similar and path.delay is None:
                    continue
                buffer = legs[:, start : start + BUFFER]
                is_audible = path.is_echo_audible(envelopes[near, index], envelopes[far, index])
                correction = path.process(buffer[near], buffer[far], is_similar, is_audible)
                if correction is not None:
                    if output[near].base is legs:  # later chunks need the unmodified samples
                        output[near] = output[near].copy()
                    chunk = output[near][start : start + CHUNK]
                    chunk[:] = np.rint(chunk + correction).clip(-32768, 32767)
        return output

    def finish(self) -> list[Pcm]:
        remaining_count = self._pending.shape[1] - CHUNK_START
        padding = np.zeros(CHUNK + LOOK_AHEAD + HOP, np.int16)
        return [leg[:remaining_count] for leg in self.push([padding, padding])]


class _EchoPath:
    """The state of one direction."""

    def __init__(self) -> None:
        self.delay: int | None = None  # samples
        self._near_floors: deque[float] = deque(maxlen=FLOOR_CHUNK_COUNT)
        self._delay_estimator = DelayEstimator()
        self._suppressor = ResidualSuppressor()

    def is_echo_audible(self, near_envelope: Floats, far_envelope: Floats) -> bool:
        """Whether the known echo can exceed the near leg's noise within the chunk."""
        self._near_floors.append(float(near_envelope[CHUNK_START // HOP :].min()))
        if self.delay is None:
            return False
        first_hop = (CHUNK_START - self.delay) // HOP
        far_peak = far_envelope[first_hop - TAIL_HOPS : first_hop + CHUNK // HOP + 2].max()
        min_echo = max(MIN_ECHO_OVER_FLOOR * min(self._near_floors), MIN_ECHO_ENVELOPE)
        return bool(far_peak * self._suppressor.gain**0.5 > min_echo)

    def process(self, near: Pcm, far: Pcm, is_similar: bool, is_audible: bool) -> Floats32 | None:
        """Return the samples to add to the chunk of `near`, or None to leave it unmodified."""
        cancellation = None
        if self.delay is not None and (is_audible or is_similar):
            cancellation = _cancel_delayed_echo(near, far, self.delay)
        cancelled_fraction = cancellation.cancelled_fraction if cancellation else 0
        if is_similar and cancelled_fraction < MIN_CANCELLED_FRACTION:
            delay = self._delay_estimator.find_delay(near[CHUNK_START:], far[HISTORY:])
            if delay is not None and delay != self.delay:
                alternative = _cancel_delayed_echo(near, far, delay)
                if alternative and alternative.cancelled_fraction > cancelled_fraction:
                    self.delay, cancellation = delay, alternative
        return self._suppressor.compute_correction(cancellation)


def _cancel_delayed_echo(near: Pcm, far: Pcm, delay: int) -> Cancellation | None:
    return cancel_echo(near[MAX_DELAY:], far[MAX_DELAY - delay : BUFFER - delay])
