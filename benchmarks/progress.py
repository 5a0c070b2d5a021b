"""Prints the call progress metrics of docs/progress.md as Markdown tables.

python benchmarks/progress.py HOLDS [--model MODEL]... [--no-silero] [--harper LIST ROOT]

HOLDS has one recording per call, and beside it a JSON file with the times in seconds of `ring`,
`greeting`, `hold`, `announcements` (start, end, index), `talk` and the `style` of the hold. LIST
is a table of labels for the Harper Valley legs under ROOT.
"""

import argparse
import csv
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray
from public.formatting import format_table

import linesift
from linesift.pipeline.blocks import BlockStream
from linesift.progress.timeline import ANNOUNCEMENT, HOLD, RING, TALK, Interval
from linesift.progress.tracker import ProgressTracker
from linesift_reference.model.labels import SPEECH
from linesift_reference.signals import RATE, to_pcm

type Pcm = NDArray[np.int16]
type Truth = dict[str, Any]
type Row = dict[str, str]

PACKET_LENGTH = RATE // 50
MAX_PICKUP_SECONDS = 1.5
GRACE_SECONDS = 1.0  # at the start of a hold, and after the first occurrence of an announcement
SILERO_START_SECONDS, SILERO_END_SECONDS = 0.2, 0.5
TIMING_CALL_COUNT, TIMING_REPEAT_COUNT = 4, 3


class Call(NamedTuple):
    name: str
    samples: Pcm
    truth: Truth


def read_samples(path: Path) -> Pcm:
    return to_pcm(soundfile.read(path, dtype="float32")[0])


def read_calls(directory: Path) -> Iterator[Call]:
    for path in sorted(directory.glob("*.json")):
        audio_path = next(other for other in directory.glob(f"{path.stem}.*") if other != path)
        yield Call(path.stem, read_samples(audio_path), json.loads(path.read_text()))


def split_packets(samples: Pcm) -> list[bytes]:
    data, size = samples.tobytes(), 2 * PACKET_LENGTH
    return [data[offset : offset + size] for offset in range(0, len(data), size)]


def detect_with_monitor(model: str, samples: Pcm) -> list[float]:
    """Return the times at which `push` returns a `talk` event."""
    monitor = linesift.CallMonitor(model, encoding="s16le")
    return [
        monitor.time
        for packet in split_packets(samples)
        for event in monitor.push(packet)
        if event.kind == TALK
    ]


def detect_with_stream(model: str, samples: Pcm) -> list[float]:
    """Return the ends of the packets in which `steady` becomes speech."""
    is_speech = linesift.Stream(model, mfcc=False).push(samples).steady == SPEECH
    frame_indices = np.flatnonzero(is_speech[1:] & ~is_speech[:-1]) + 1
    return ((frame_indices // 2 + 1) * PACKET_LENGTH / RATE).tolist()


def detect_with_silero(samples: Pcm) -> list[float]:
    sys.path.append(str(Path(__file__).parent / "speed"))
    from silero import CHUNK_SIZE, compute_speech_probabilities

    step, is_speech, run_seconds, times = CHUNK_SIZE / RATE, False, 0.0, []
    for index, probability in enumerate(compute_speech_probabilities(samples), 1):
        run_seconds = 0.0 if (probability > 0.5) == is_speech else run_seconds + step
        if run_seconds >= (SILERO_END_SECONDS if is_speech else SILERO_START_SECONDS):
            is_speech, run_seconds = not is_speech, 0.0
            times += [index * step] * is_speech
    return times


def find_false_wake_ups(truth: Truth, times: Sequence[float]) -> list[float]:
    first_occurrences = {index: (start, end) for start, end, index in truth["announcements"][::-1]}
    excused = [] if truth["style"].startswith("duck") else first_occurrences.values()
    return [
        moment
        for moment in times
        if truth["hold"][0] + GRACE_SECONDS <= moment < truth["talk"][0][0]
        and not any(start <= moment <= end + GRACE_SECONDS for start, end in excused)
    ]


def compute_pickup_delay(truth: Truth, times: Sequence[float]) -> float:
    start = truth["talk"][0][0]
    return min((moment - start for moment in times if moment >= start), default=np.inf)


def build_timeline(model: str, samples: Pcm) -> tuple[list[linesift.Progress], list[Interval]]:
    stream = BlockStream(model)
    tracker, block = ProgressTracker(stream.model), stream.push(samples)
    assert block
    return tracker.push(block.samples, block) + tracker.finish(), tracker.timeline


def check_summary(truth: Truth, timeline: Sequence[Interval]) -> dict[str, bool]:
    def compute_error(kind: str, spans: Sequence[Sequence[float]]) -> float:
        seconds = sum(
            interval.end - interval.start for interval in timeline if interval.kind == kind
        )
        return abs(seconds - sum(end - start for start, end in spans))

    return {
        HOLD: compute_error(HOLD, [truth["hold"]]) <= 0.05 * (truth["hold"][1] - truth["hold"][0]),
        RING: compute_error(RING, [truth["ring"]]) <= 2,
        TALK: compute_error(TALK, [truth["greeting"], *truth["talk"]]) <= 3,
    }


def format_count(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def score_wake_ups(calls: Sequence[Call], detect: Callable[[Pcm], list[float]]) -> Row:
    results = [(call.truth, detect(call.samples)) for call in calls]
    hours = sum(call.truth["hold"][1] - call.truth["hold"][0] for call in calls) / 3600
    false_count = sum(len(find_false_wake_ups(*result)) for result in results)
    delays = [compute_pickup_delay(*result) for result in results]
    caught_delays = [delay for delay in delays if delay <= MAX_PICKUP_SECONDS]
    return {
        "False wake-ups per hour of hold": f"{false_count / hours:.1f}",
        "Pickups caught within 1.5 s": format_count(len(caught_delays), len(calls)),
        "Median delay": f"{median(delays):.2f} s",
    }


def score_summaries(calls: Sequence[Call], model: str) -> Row:
    checks = [check_summary(call.truth, build_timeline(model, call.samples)[1]) for call in calls]
    return {
        f"Calls with the right `{kind}`": format_count(sum(c[kind] for c in checks), len(calls))
        for kind in checks[0]
    }


def score_conversations(paths: Sequence[Path], model: str) -> Row:
    hold_count, kinds, final_kinds = 0, [], []
    for path in paths:
        events, timeline = build_timeline(model, read_samples(path))
        hold_count += any(event.kind == HOLD for event in events)
        kinds += [event.kind for event in events if event.kind in (TALK, ANNOUNCEMENT)]
        final_kinds += [item.kind for item in timeline if item.kind in (TALK, ANNOUNCEMENT)]
    return {
        "Legs with a `hold`": format_count(hold_count, len(paths)),
        "Utterances called `announcement`": format_count(kinds.count(ANNOUNCEMENT), len(kinds)),
        "The same, retrospectively": format_count(
            final_kinds.count(ANNOUNCEMENT), len(final_kinds)
        ),
    }


def measure_cost(recordings: Sequence[Pcm], model: str) -> Row:
    """Compare the CPU time on 20 ms packets with that of `Stream`, the best of several runs."""
    packet_lists = list(map(split_packets, recordings))

    def measure_seconds(stream_type: Any, packets: list[bytes]) -> float:
        push, start = stream_type(model, encoding="s16le").push, time.process_time()
        for packet in packets:
            push(packet)
        return time.process_time() - start

    stream_seconds, monitor_seconds = (
        sum(
            min(measure_seconds(stream_type, packets) for _ in range(TIMING_REPEAT_COUNT))
            for packets in packet_lists
        )
        for stream_type in (linesift.Stream, linesift.CallMonitor)
    )
    microseconds = monitor_seconds / sum(map(len, packet_lists)) * 1e6
    ratio = monitor_seconds / stream_seconds
    return {"CPU time per packet": f"{microseconds:.1f} µs, {ratio:.2f} times `Stream`"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("holds", type=Path)
    parser.add_argument("--model", action="append", help="default: default and large")
    parser.add_argument("--no-silero", action="store_true")
    parser.add_argument("--harper", nargs=2, type=Path, metavar=("LIST", "ROOT"))
    arguments = parser.parse_args()
    models, calls = arguments.model or ["default", "large"], list(read_calls(arguments.holds))

    columns = {
        model: score_wake_ups(calls, partial(detect_with_monitor, model))
        | score_summaries(calls, model)
        | measure_cost([call.samples for call in calls[:TIMING_CALL_COUNT]], model)
        for model in models
    }
    columns["Stream"] = score_wake_ups(calls, partial(detect_with_stream, models[0]))
    if not arguments.no_silero:
        columns["Silero"] = score_wake_ups(calls, detect_with_silero)
    print(format_table("Holds", columns))

    if arguments.harper:
        list_path, root = arguments.harper
        rows = csv.DictReader(list_path.read_text().splitlines(), delimiter="\t")
        paths = sorted({root / row["file"] for row in rows})
        timed_legs = list(map(read_samples, paths[: 4 * TIMING_CALL_COUNT]))
        columns = {
            model: score_conversations(paths, model) | measure_cost(timed_legs, model)
            for model in models
        }
        print(f"\n{format_table('Harper Valley', columns)}")


if __name__ == "__main__":
    main()
