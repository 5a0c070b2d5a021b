"""Gap detection from packet arrival times."""

import numpy as np
import pytest

from linesift.integrations.clock import ArrivalClock

PACKET_SECONDS = 0.02
REGULAR_TIMES = np.arange(1000) * PACKET_SECONDS


@pytest.mark.parametrize(
    ("arrival_times", "expected_seconds"),
    [
        (REGULAR_TIMES, 0),
        (REGULAR_TIMES * 1.2, 0),
        (np.ceil(REGULAR_TIMES / 0.4) * 0.4, 0),
        (REGULAR_TIMES + 3 * (REGULAR_TIMES > 5), 3),
        (np.maximum(REGULAR_TIMES, 2) + 3 * (REGULAR_TIMES > 5), 3),
        (np.ceil(REGULAR_TIMES), 0.98),
        (REGULAR_TIMES + 0.3 * (REGULAR_TIMES // 4), 1.2),
    ],
    ids=[
        "regular",
        "slow-sender",
        "jitter",
        "gap",
        "initial-burst",
        "repeated-stalls",
        "short-gaps",
    ],
)
def test_total_gap_duration(system_clock, arrival_times, expected_seconds):
    clock, gap_seconds = ArrivalClock(), 0
    for arrival_time in arrival_times:
        system_clock.seconds = arrival_time
        gap_seconds += clock.measure_gap(PACKET_SECONDS)
    assert gap_seconds == pytest.approx(expected_seconds, abs=0.001)


def test_polling_during_gap_leaves_no_remainder(system_clock):
    clock, gaps = ArrivalClock(), []
    for arrival_time, packet_seconds in [(0, 0.1), (0.35, 0), (0.6, 0), (0.85, 0), (0.9, 0.1)]:
        system_clock.seconds = arrival_time
        gaps.append(clock.measure_gap(packet_seconds))
    assert gaps == pytest.approx([0, 0, 0.5, 0.25, 0.05])
