"""Measures how many concurrent calls one core can classify from Python, including event access.

python benchmarks/live_calls.py [MODEL]
"""

import io
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import soundfile
import soxr

import linesift
from linesift.stock import DEMO_CALL

CALL_COUNT = 1000  # served round-robin, so that no call's state stays in the L1 cache
PACKETS_PER_SECOND = 50
PERIOD_PACKETS = 20  # covers each phase of a net's schedule and of the monitor's blocks
ROUND_COUNT = 15 * PERIOD_PACKETS
COLUMNS: dict[str, Callable[..., Any]] = {
    "Calls a core": linesift.Stream,
    "With `mfcc=False`": partial(linesift.Stream, mfcc=False),
    "`CallMonitor`": linesift.CallMonitor,
}
FORMATS = [
    (8000, "ulaw"),
    *((sample_rate, "s16le") for sample_rate in (8000, 16000, 24000, 44100, 48000)),
]


def encode_packets(sample_rate: int, encoding: str) -> list[bytes]:
    samples = soxr.resample(soundfile.read(DEMO_CALL)[0], 8000, sample_rate)
    subtype, sample_bytes = {"ulaw": ("ULAW", 1), "s16le": ("PCM_16", 2)}[encoding]
    soundfile.write(file := io.BytesIO(), samples, sample_rate, subtype, "LITTLE", "RAW")
    data, packet_bytes = file.getvalue(), sample_bytes * sample_rate // PACKETS_PER_SECOND
    return [
        data[start : start + packet_bytes]
        for start in range(0, len(data) - packet_bytes + 1, packet_bytes)
    ]


def measure_seconds_per_packet(
    model: linesift.Model, sample_rate: int, encoding: str, column: str
) -> float:
    """Return the median CPU time per packet. Each call reads the demo at a different offset."""
    packets = encode_packets(sample_rate, encoding) * 2
    options = {"rate": sample_rate, "encoding": encoding}
    streams = [COLUMNS[column](model, **options) for _ in range(CALL_COUNT)]
    is_monitor = isinstance(streams[0], linesift.CallMonitor)
    durations, events = [], []
    for first_round in range(0, ROUND_COUNT, PERIOD_PACKETS):
        start = time.process_time()
        for offset in range(first_round, first_round + PERIOD_PACKETS):
            for stream, packet in zip(streams, packets[offset : offset + CALL_COUNT], strict=True):
                for event in stream.push(packet) if is_monitor else stream.push(packet).events:
                    events.append(event)
        durations.append(time.process_time() - start)
    return statistics.median(durations) / (PERIOD_PACKETS * CALL_COUNT)


def main(model_name: str = "default") -> None:
    model = linesift.load_model(model_name)
    print(f"| Packets of 20 ms | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for sample_rate, encoding in FORMATS:
        costs = [
            measure_seconds_per_packet(model, sample_rate, encoding, column) for column in COLUMNS
        ]
        cells = " | ".join(f"{round(1 / (cost * PACKETS_PER_SECOND), -2):,.0f}" for cost in costs)
        print(f"| {encoding}, {sample_rate / 1000:g} kHz | {cells} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
