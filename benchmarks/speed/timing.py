"""Timing helpers, and a subprocess runner for the linesift command."""

import resource
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from downloads import run_command

type Job = Callable[[], object]


def get_cpu_time() -> float:
    """Return the CPU seconds of this process, its threads and its terminated children."""
    child_usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + child_usage.ru_utime + child_usage.ru_stime


def measure_min_time(
    job: Job, clock: Callable[[], float] = get_cpu_time, *, budget_seconds: float = 0.5
) -> float:
    """Return the minimum duration of `job`, repeated for `budget_seconds` or 50 runs."""
    durations: list[float] = []
    while not durations or (sum(durations) < budget_seconds and len(durations) < 50):
        start = clock()
        job()
        durations.append(clock() - start)
    return min(durations)


def measure_min_times(jobs: Mapping[str, Job], round_count: int) -> dict[str, float]:
    """Return each job's minimum duration. Runs are interleaved, since CPU speed drifts."""
    durations = [
        {name: measure_min_time(job, budget_seconds=0) for name, job in jobs.items()}
        for _ in range(round_count)
    ]
    return {name: min(round_durations[name] for round_durations in durations) for name in jobs}


def run_linesift(*arguments: str | Path) -> None:
    run_command(sys.executable, "-m", "linesift", *arguments)
