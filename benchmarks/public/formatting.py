"""Formats the metrics of `evaluate --json` as rows of Markdown tables."""

from collections.abc import Iterator, Mapping
from typing import Any

type Metrics = Mapping[str, Any]
type Rows = Iterator[tuple[str, str]]  # a metric's title, and its value for one model


def format_speech_error_row(name: str, metrics: Metrics) -> tuple[str, str]:
    return f"Speech error, {name}", _format_with_interval(metrics, "speech_error")


def format_wake_up_rows(metrics: Metrics) -> Rows:
    for label, entry in metrics["wake_ups"].items():
        yield f"Wake-ups an hour, {label}", f"{entry['per_hour']:.1f} ({entry['count']} in all)"


def format_activity_rows(name: str, metrics: Metrics) -> Rows:
    activity = metrics["activity"]
    yield f"Voice error, {name}", _format_with_interval(metrics, "voice_error")
    yield "Utterances lost from segments", format_percent(activity["lost_in_segments"])
    yield "Utterances lost from `steady`", format_percent(activity["lost_in_steady"])
    yield "Talk time found", format_percent(activity["talk_time"])
    yield "Beeps timed", format_percent(activity["beeps_timed"])
    for name in ("onset", "release"):
        yield f"{name.title()}, median", format_milliseconds(activity[name]["median"])
        yield f"{name.title()}, nine times in ten", format_milliseconds(activity[name]["p90"])
    yield "Onsets missed", "{missed} of {changes}".format_map(activity["onset"])


def format_table(title: str, columns: Mapping[str, Mapping[str, str]]) -> str:
    """`columns` maps each model name to its cells, keyed by row title."""
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    lines = [[title, *(f"`{model}`" for model in columns)], ["---", *["--:"] * len(columns)]]
    lines += [[row, *(column.get(row, "-") for column in columns.values())] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def format_percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{fraction:.1%}"


def format_milliseconds(seconds: float | None) -> str:
    return "never" if seconds is None else f"{1000 * seconds:,.0f} ms"


def _format_with_interval(metrics: Metrics, name: str) -> str:
    bounds = metrics["intervals"][name]
    interval = f" ({100 * bounds[0]:.1f} to {100 * bounds[1]:.1f})" if bounds else ""
    return format_percent(metrics[name]) + interval
