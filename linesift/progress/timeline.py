"""The timeline of a call, corrected retrospectively from the live classifications."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from linesift_reference.signals import FRAME_RATE, to_frames

from .events import ANNOUNCEMENT, HOLD, TALK
from .hold import BEEP_TIMEOUT, MUSIC_TIMEOUT
from .spans import (
    BEEP,
    DEAD_AIR,
    MUSIC,
    REPEATED,
    RING,
    SOUND,
    TONE,
    Recorder,
    Span,
    merge_spans,
    split_by_coverage,
    subtract_spans,
)

__all__ = ["ANNOUNCEMENT", "DEAD_AIR", "HOLD", "RING", "TALK", "Interval", "build_timeline"]

# Talk within these limits is an announcement if the hold goes on after it.
MAX_ANNOUNCEMENT_FRAMES = to_frames(45.0)
MAX_ANNOUNCEMENT_PAUSE = to_frames(2.0)
MAX_MUSIC_GAP = to_frames(4.0)  # between it and the music, on each side


class Interval(NamedTuple):
    start: float  # seconds
    end: float
    kind: str


@dataclass(slots=True)
class _Run:
    """Consecutive spans: the sounds of a hold (kind HOLD), or those of one other kind."""

    start: int
    end: int
    kind: str
    has_beeps: bool = False
    has_music: bool = False
    is_settled: bool = False  # the live detector reported a hold in it

    @property
    def max_gap(self) -> int:
        return BEEP_TIMEOUT if self.has_beeps and not self.has_music else MAX_MUSIC_GAP


def build_timeline(recorder: Recorder, frame_count: int) -> list[Interval]:
    if not recorder.is_enabled:
        return []
    spans = recorder.spans
    talk, announcements = split_by_coverage(spans[TALK], spans[REPEATED])
    speech = [*talk, *(span._replace(kind=ANNOUNCEMENT) for span in announcements)]
    speech += spans[ANNOUNCEMENT]
    tones = [*spans[RING], *spans[TONE]]
    sounds = subtract_spans([*spans[MUSIC], *spans[BEEP], *spans[HOLD]], [*talk, *tones])
    holds = _find_holds(_group_spans(sorted([*speech, *tones, *sounds])))
    talk, first_occurrences = split_by_coverage(talk, holds)
    announcements = merge_spans([*announcements, *first_occurrences, *spans[ANNOUNCEMENT]])
    occupied = [*holds, *speech, *tones, *spans[SOUND]]
    result = [
        *holds,
        *talk,
        *(span._replace(kind=ANNOUNCEMENT) for span in announcements),
        *subtract_spans(spans[RING], [*holds, *speech]),
        *subtract_spans([Span(0, frame_count, DEAD_AIR)], occupied),
    ]
    return [Interval(a / FRAME_RATE, b / FRAME_RATE, kind) for a, b, kind in sorted(result)]


def _group_spans(spans: Iterable[Span]) -> list[_Run]:
    runs: list[_Run] = []
    for start, end, span_kind in spans:
        kind = HOLD if span_kind in (MUSIC, BEEP, ANNOUNCEMENT) else span_kind
        run = runs[-1] if runs and runs[-1].kind == kind else None
        if kind != HOLD:
            max_gap = MAX_ANNOUNCEMENT_PAUSE
        else:
            is_beeping = span_kind == BEEP or (run and run.has_beeps)
            max_gap = BEEP_TIMEOUT if is_beeping else MUSIC_TIMEOUT
        if run is None or start - run.end > max_gap:
            runs.append(run := _Run(start, end, kind))
        run.end = max(run.end, end)
        run.has_beeps |= span_kind == BEEP
        run.has_music |= span_kind == MUSIC
        run.is_settled |= span_kind == HOLD
    return runs


def _find_holds(runs: list[_Run]) -> list[Span]:
    """Join the runs of a hold across first occurrences, last run first."""
    for index in reversed(range(len(runs) - 2)):
        if _is_first_occurrence(*runs[index : index + 3]):
            before, _, after = runs[index : index + 3]
            before.end, before.is_settled = after.end, True
            del runs[index + 1 : index + 3]
    holds = []
    for index, run in enumerate(runs):
        if run.is_settled:
            start, end = run.start, run.end
            if not run.has_music:  # the pauses at both ends are part of the cadence
                if index and start - runs[index - 1].end <= MUSIC_TIMEOUT:
                    start = runs[index - 1].end
                if index + 1 < len(runs) and runs[index + 1].start - end <= BEEP_TIMEOUT:
                    end = runs[index + 1].start
            holds.append(Span(start, end, HOLD))
    return holds


def _is_first_occurrence(before: _Run, run: _Run, after: _Run | None = None) -> bool:
    return (
        after is not None
        and run.kind == TALK
        and (before.is_settled or before.has_beeps)
        and (after.is_settled or (before.is_settled and before.has_beeps and after.has_beeps))
        and run.end - run.start <= MAX_ANNOUNCEMENT_FRAMES
        and run.start - before.end <= before.max_gap
        and after.start - run.end <= after.max_gap
    )
