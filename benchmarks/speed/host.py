"""Measures throughput on the host, and the speech error on two sets of calls."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import librosa
import numpy as np
import opus
import silero
import soundfile
from downloads import SILERO_VERSION, run_command
from tables import format_table
from timing import measure_min_time, measure_min_times, run_linesift
from tqdm import tqdm

import linesift
from linesift.corpus import read_clips
from linesift.stock import DEMO_CALL, STOCK_MODELS
from linesift_reference.clips import Clip
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.scoring.annotations import collect_annotations
from linesift_reference.scoring.counts import FrameCounts
from linesift_reference.scoring.runs import Runs
from linesift_reference.signals import FRAME, FULL_SCALE, HOP, RATE, Samples, to_pcm

CALL_SETS = ("calls", "rough")
TIMED_CALL_COUNT, ARCHIVE_CALL_COUNT = 5, 480

type Workload = tuple[Callable[[Samples], object], Sequence[Samples]]


class Detector(NamedTuple):
    name: str
    prepare: Callable[[Clip], Samples]  # not timed
    run: Callable[[Samples], Any]
    is_speech: Callable[[Any], Any]  # maps the output of `run` to one flag per frame


def measure_throughput(corpus: Path) -> str:
    call_sets = [_read_calls(corpus / name) for name in CALL_SETS]
    timed_clips = call_sets[0][:TIMED_CALL_COUNT]
    detectors = _build_detectors()
    speeds = _measure_speeds(
        timed_clips,
        {
            detector.name: (detector.run, [detector.prepare(clip) for clip in timed_clips])
            for detector in detectors
        },
        8,
    )
    rows = [
        [
            detector.name,
            speeds[detector.name],
            *(_measure_speech_error(detector, clips) for clips in call_sets),
        ]
        for detector in tqdm(detectors, "detectors")
    ]
    return format_table(
        ["", "Times real time", *(f"Speech error, `{name}`" for name in CALL_SETS)], rows
    )


def measure_librosa(corpus: Path) -> str:
    timed_clips = _read_calls(corpus / CALL_SETS[0])[:TIMED_CALL_COUNT]
    pcm = [_get_pcm(clip) for clip in timed_clips]
    librosa_title = f"librosa {librosa.__version__}, MFCC alone"
    jobs = {
        librosa_title: (
            _compute_librosa_mfcc,
            [samples / np.float32(FULL_SCALE) for samples in pcm],
        )
    }
    linesift_jobs = {
        "`linesift.classify`": partial(linesift.classify, rate=RATE),
        "`Stream`, with cepstra": lambda samples: linesift.Stream().push(samples),
        "`features.extract`, MFCC": partial(linesift.features.extract, rate=RATE),
    }
    speeds = _measure_speeds(
        timed_clips, jobs | {name: (job, pcm) for name, job in linesift_jobs.items()}, 60
    )
    rows = [[name, value, value / speeds[librosa_title]] for name, value in speeds.items()]
    return format_table(["", "Times real time", "Times librosa's speed"], rows)


def measure_scaling(corpus: Path) -> str:
    calls = [_get_pcm(clip) for clip in _read_calls(corpus / CALL_SETS[0])]
    thread_speedup, process_speedup = _measure_speedups(
        [calls[index % len(calls)] for index in range(ARCHIVE_CALL_COUNT)]
    )
    startup_seconds = measure_min_time(
        partial(run_linesift, "classify", DEMO_CALL), budget_seconds=2
    )
    import_seconds = measure_min_time(
        partial(run_command, sys.executable, "-c", "import numpy, soundfile"), budget_seconds=2
    )
    rows = [
        ["speed of `classify` on two threads, against one", thread_speedup],
        ["speed of `--jobs 2` against `--jobs 1`, start-up aside", process_speedup],
        [
            "time to label the demo call, against `import numpy, soundfile`",
            startup_seconds / import_seconds,
        ],
    ]
    return format_table(["`default`", "Ratio"], rows)


@cache
def _read_calls(directory: Path) -> list[Clip]:
    return read_clips(directory)


def _measure_speeds(
    clips: Sequence[Clip], jobs: Mapping[str, Workload], round_count: int
) -> dict[str, float]:
    """Return the multiple of real time at which each job processes its version of `clips`."""
    audio_seconds = sum(len(clip.samples) for clip in clips) / RATE
    durations = measure_min_times(
        {name: partial(_process_inputs, *job) for name, job in jobs.items()}, round_count
    )
    return {name: audio_seconds / duration for name, duration in durations.items()}


def _process_inputs(job: Callable[[Samples], object], inputs: Sequence[Samples]) -> None:
    for samples in inputs:
        job(samples)


def _build_detectors() -> list[Detector]:
    stock_detectors = [
        Detector(
            f"`{model}`",
            _get_pcm,
            lambda samples, model=model: linesift.Stream(model, mfcc=False).push(samples),
            lambda frames: frames.labels == "speech",
        )
        for model in STOCK_MODELS
    ]
    return [
        *stock_detectors,
        Detector(
            f"Opus {opus.get_version()}",
            lambda clip: opus.upsample_to_16khz(_get_pcm(clip)),
            opus.compute_music_probabilities,
            lambda probabilities: _expand_to_frames(probabilities < 0.5, 2 * HOP),
        ),
        Detector(
            f"Silero VAD {SILERO_VERSION}",
            _get_pcm,
            silero.compute_speech_probabilities,
            lambda probabilities: _expand_to_frames(probabilities > 0.5, silero.CHUNK_SIZE),
        ),
    ]


def _get_pcm(clip: Clip) -> Samples:
    return to_pcm(clip.samples)


def _compute_librosa_mfcc(samples: Samples, frontend: FrontEnd = FrontEnd()) -> Any:  # noqa: B008 (frozen)
    frame_options = {"n_fft": FRAME, "hop_length": HOP, "window": frontend.window, "center": False}
    mel_options = {
        "n_mels": frontend.bands,
        "fmin": frontend.low,
        "fmax": frontend.high,
        "htk": True,
    }
    return librosa.feature.mfcc(
        y=samples, sr=RATE, n_mfcc=frontend.coefficient_count, **frame_options, **mel_options
    )


def _expand_to_frames(decisions: Any, chunk_size: int) -> Any:
    """Give each frame the decision of the chunk that contains its centre (favours the peer)."""
    return decisions[np.arange(HOP // 2, len(decisions) * chunk_size, HOP) // chunk_size]


def _measure_speech_error(detector: Detector, clips: Sequence[Clip]) -> str:
    counts = FrameCounts(["speech", "music"])
    for clip in clips:
        is_speech = detector.is_speech(detector.run(detector.prepare(clip)))
        counts.add_recording(
            collect_annotations([clip]), Runs(np.where(is_speech, "speech", "music"))
        )
    return f"{counts.confusion.speech_error:.1%}"


def _measure_speedups(calls: Sequence[Samples]) -> tuple[float, float]:
    """Return the two-thread and two-process speedups. Uses wall time: run on an idle machine."""

    def time_threads(worker_count: int) -> float:
        with ThreadPoolExecutor(worker_count) as pool:
            return measure_wall_time(lambda: list(pool.map(linesift.classify, paths)))

    def time_processes(worker_count: int) -> float:
        return (
            measure_wall_time(
                partial(run_linesift, "classify", directory, f"--jobs={worker_count}")
            )
            - startup_seconds
        )

    measure_wall_time = partial(measure_min_time, clock=time.perf_counter, budget_seconds=4)
    with TemporaryDirectory() as directory:
        paths = [Path(directory, f"{index}.wav") for index in range(len(calls))]
        for path, samples in zip(paths, calls, strict=True):
            soundfile.write(path, samples, RATE, "ULAW")
        startup_seconds = measure_wall_time(
            partial(run_linesift, "classify", DEMO_CALL), budget_seconds=1
        )
        return time_threads(1) / time_threads(2), time_processes(1) / time_processes(2)
