"""Times each feature through each interface, on short and long audio."""

import random
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr
from tables import format_table
from timing import measure_min_time, run_linesift
from tqdm import tqdm

import linesift
from linesift.audio.reader import read_channels
from linesift.corpus import read_rows
from linesift_reference.model.labels import MAIN_LABELS
from linesift_reference.signals import RATE

# The sample rate and the length in seconds of each recording, by column title.
SECOND, MINUTE, HOUR, WIDEBAND = "1 s", "1 min", "1 h", "1 min, 48 kHz"
COLUMNS = {SECOND: (RATE, 1), MINUTE: (RATE, 60), HOUR: (RATE, 3600), WIDEBAND: (48000, 60)}
TURN_SAMPLE_COUNT = 10 * RATE


class Task(NamedTuple):
    name: str
    job: Callable[[Path], object]
    columns: Collection[str] = tuple(COLUMNS)


def measure_commands(corpus: Path) -> str:
    return _time_tasks(corpus, _build_tasks, tuple(COLUMNS))


def measure_training(corpus: Path) -> str:
    return _time_tasks(corpus, _build_training_tasks, (MINUTE, HOUR))


def _time_tasks(
    corpus: Path, build_tasks: Callable[[Path], Iterable[Task]], columns: Collection[str]
) -> str:
    def measure_cell(task: Task, column: str) -> float | str:
        if column not in task.columns:
            return "n/a"
        return 1000 * measure_min_time(partial(task.job, paths[column]), budget_seconds=0.3)

    with TemporaryDirectory() as directory:
        paths = dict(write_recordings(corpus, Path(directory)))
        tasks = tqdm(list(build_tasks(Path(directory, "output"))), "interfaces")
        rows = [[task.name, *(measure_cell(task, column) for column in columns)] for task in tasks]
    return format_table(["CPU time, ms", *columns], rows)


def _build_cli_task(
    output_stem: Path,
    command: str,
    *options: str,
    suffix: str = "",
    columns: Collection[str] = tuple(COLUMNS),
) -> Task:
    output_arguments = ["-o", output_stem.with_suffix(suffix)] if suffix else []
    title = " ".join(["linesift", command, *options, *([f"-o X{suffix}"] if suffix else [])])
    return Task(
        f"`{title}`",
        lambda path: run_linesift(command, path, *options, *output_arguments),
        columns,
    )


def _build_tasks(output_stem: Path) -> Iterator[Task]:
    def build_api_task(title: str, function: Callable[..., object], **options: Any) -> Task:
        return Task(title, lambda path: function(path, **options))

    def generate_code(_: Path) -> None:
        run_linesift("generate", "-o", output_stem)
        rmtree(output_stem)

    build_cli_task = partial(_build_cli_task, output_stem)
    yield build_cli_task("classify")
    yield build_cli_task("classify", "--format=frames", suffix=".csv")
    for output_format in ("events", "progress", "summary"):
        yield build_cli_task("classify", f"--format={output_format}")
    yield build_api_task("`classify`", linesift.classify)
    float_task = build_api_task("`classify`, float engine", linesift.classify, engine="float")
    yield float_task._replace(columns=(SECOND, MINUTE))
    yield build_cli_task("extract", suffix=".wav")
    yield build_api_task("`extract`", linesift.extract, output=output_stem.with_suffix(".wav"))
    yield build_cli_task("features", suffix=".npy")
    yield build_cli_task("features", suffix=".csv")
    yield build_api_task(
        "`features.extract`, every feature",
        linesift.features.extract,
        names=linesift.features.NAMES,
    )
    yield build_cli_task("evaluate")
    yield build_cli_task("verify", columns=(SECOND, MINUTE))
    yield Task("`linesift generate`, no audio", generate_code, (SECOND,))


def _build_training_tasks(output_stem: Path) -> Iterator[Task]:
    for method in ("psigma", "gmm", "dtw", "net"):
        options = ("--hold-out=0", f"--method={method}")
        task = _build_cli_task(output_stem, "train", *options, suffix=".npz")
        yield Task(f"`{method}`", task.job, (MINUTE,) if method == "net" else (MINUTE, HOUR))


def write_recordings(corpus: Path, directory: Path) -> Iterator[tuple[str, Path]]:
    """Yield (column title, path), alternating training speech, music and song."""
    rows = read_rows(corpus / "train")
    random.Random(0).shuffle(rows)
    sources = {label: cycle([row for row in rows if row.label == label]) for label in MAIN_LABELS}
    turns, labels, end_offset = [], [], 0
    while end_offset < COLUMNS[HOUR][1] * RATE:
        row = next(sources[MAIN_LABELS[len(turns) % len(MAIN_LABELS)]])
        turn = read_channels(row.file)[0][round(row.start * RATE) :][:TURN_SAMPLE_COUNT]
        turns.append(turn[: round((row.end - row.start) * RATE)] if row.end else turn)
        labels.append(
            (end_offset / RATE, (end_offset := end_offset + len(turns[-1])) / RATE, row.label)
        )
    for column, (sample_rate, length) in COLUMNS.items():
        path = directory / f"{length}-{sample_rate}.wav"
        samples = soxr.resample(np.concatenate(turns)[: length * RATE], RATE, sample_rate)
        soundfile.write(path, samples, sample_rate)
        lines = (
            f"{start_seconds}\t{min(end_seconds, length)}\t{label}\n"
            for start_seconds, end_seconds, label in labels
            if start_seconds < length
        )
        path.with_suffix(".txt").write_text("".join(lines))
        yield column, path
