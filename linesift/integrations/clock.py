"""Gap detection for transports that carry no timestamps."""

from time import monotonic

from ..stream import MAX_SKIP_SECONDS

MIN_GAP_SECONDS = 0.5  # a smaller lag is jitter
MIN_PAUSE_SECONDS = 0.2  # between packets; a slow sender's continuous audio is never split


class ArrivalClock:
    """Measures lost audio by comparing the duration of the received audio with the elapsed time."""

    def __init__(self) -> None:
        self._expected_time: float | None = None  # when the next packet is due
        self._packet_end_time = 0.0  # of the last packet, from its arrival
        self._total_gap_seconds = 0.0
        self._is_in_gap = False

    def measure_gap(self, packet_seconds: float = 0.0) -> float:
        """Return the seconds to skip before a packet that arrives now and lasts `packet_seconds`.

        Call it with no argument to advance the clock while no packet arrives.
        """
        now = monotonic()
        if self._expected_time is None:
            self._expected_time = now
        lag = max(now - self._expected_time, 0.0)
        is_gap = self._is_in_gap or (
            lag >= MIN_GAP_SECONDS and now - self._packet_end_time >= MIN_PAUSE_SECONDS
        )
        if packet_seconds:
            self._packet_end_time = now + packet_seconds
        gap_seconds = lag if is_gap else 0.0
        self._is_in_gap = is_gap and not packet_seconds
        self._total_gap_seconds += gap_seconds
        # Audio that was only delayed arrives in a burst after its time has been skipped. That lead
        # offsets later gaps, so stalls do not accumulate. Any further lead is discarded.
        self._expected_time = packet_seconds + min(
            self._expected_time + gap_seconds, now + self._total_gap_seconds
        )
        return min(gap_seconds, MAX_SKIP_SECONDS)
