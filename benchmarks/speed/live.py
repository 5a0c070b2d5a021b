"""Times `Stream` and `CallMonitor` on 20 ms packets, against `Stream` on one block."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from tables import format_table
from timing import measure_min_times

import linesift
from linesift.audio.reader import read_channels
from linesift.audio.samples import to_float32
from linesift_reference.signals import RATE, Samples, to_pcm

PACKETS_PER_SECOND = 50
LENGTHS = {"1 min": (60, 40), "1 h": (3600, 3)}  # seconds, and the number of rounds


def measure_packets(corpus: Path) -> str:
    paths = sorted((corpus / "calls").glob("*.wav"))
    calls = np.concatenate([to_pcm(read_channels(path)[0]) for path in paths])
    formats: dict[str, tuple[Callable[[Samples], Any], str | None]] = {
        "`ulaw` bytes": (_encode_ulaw, "ulaw"),
        "`s16le` bytes": (np.ndarray.tobytes, "s16le"),
        "`int16`": (np.asarray, None),
        "`float32`": (to_float32, None),
    }
    rows: list[list[str | float]] = []
    for title, (convert, encoding) in formats.items():
        rows.append([title])
        for seconds, round_count in LENGTHS.values():
            block = convert(np.resize(calls, seconds * RATE))
            size = len(block) // (seconds * PACKETS_PER_SECOND)
            packets = [block[start : start + size] for start in range(0, len(block), size)]
            jobs = {
                "block": partial(_run_stream, [block], encoding),
                "packets": partial(_run_stream, packets, encoding),
                "monitor": partial(_run_monitor, packets, encoding),
            }
            durations = measure_min_times(jobs, round_count)
            rows[-1] += [
                1e6 * durations["packets"] / len(packets),
                durations["packets"] / durations["block"],
                durations["monitor"] / durations["packets"],
            ]
    titles = [
        title for length in LENGTHS for title in (f"{length}: µs", "Times block", "`CallMonitor`")
    ]
    return format_table(["Packets", *titles], rows)


def _encode_ulaw(samples: Samples) -> bytes:
    soundfile.write(file := io.BytesIO(), samples, RATE, "ULAW", format="RAW")
    return file.getvalue()


def _run_stream(packets: Sequence[Any], encoding: str | None) -> None:
    stream = linesift.Stream(encoding=encoding)
    for packet in packets:
        for _ in stream.push(packet).events:
            pass


def _run_monitor(packets: Sequence[Any], encoding: str | None) -> None:
    monitor = linesift.CallMonitor(encoding=encoding)
    for packet in packets:
        for _ in monitor.push(packet):
            pass
