"""Speech detection and timing metrics, for recordings whose pauses are labelled."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..clips import Span
from ..model.labels import NOISE, SILENCE, SPEECH, TONE
from ..signals import FRAME_RATE, Ints, to_frames
from .runs import FrameSpan, Runs, join_runs, remove_overlaps

PAUSE_LABELS = (NOISE, SILENCE)
TALK_GAP_FRAMES = to_frames(0.7)  # a shorter gap between utterances counts as talk time
MIN_PAUSE_FRAMES = to_frames(1.5)  # required before a measured onset, and after a release
LATE_TOLERANCE_FRAMES = to_frames(0.5)  # a detection this long after an utterance still counts
BEEP_TOLERANCE_FRAMES = to_frames(0.15)


@dataclass
class SpeechActivity:
    """Totals over recordings. An utterance is a span labelled speech; a beep, one labelled tone."""

    utterance_count: int = 0
    segment_miss_count: int = 0  # utterances that overlap no speech segment
    steady_miss_count: int = 0  # utterances that the steady label does not detect
    true_talk_frame_count: int = 0
    detected_talk_frame_count: int = 0
    beep_count: int = 0
    timed_beep_count: int = 0  # beeps with both boundaries within BEEP_TOLERANCE_FRAMES
    onsets: list[float] = field(default_factory=list)  # latencies in seconds; infinite if missed
    releases: list[float] = field(default_factory=list)

    def add_recording(
        self, true_runs: Sequence[FrameSpan], steady: Runs, segments: Iterable[Span]
    ) -> None:
        predicted_runs = [
            FrameSpan(to_frames(start), to_frames(end), label) for start, end, label in segments
        ]
        utterances = join_runs(_select_runs(SPEECH, true_runs))
        self._score_segments(true_runs, utterances, _select_runs(SPEECH, predicted_runs))
        beeps = join_runs(_select_runs(TONE, true_runs))
        self._score_beeps(beeps, _select_runs(TONE, predicted_runs))
        self._score_steady_labels(utterances, steady)

    def _score_segments(
        self,
        true_runs: Sequence[FrameSpan],
        utterances: Sequence[FrameSpan],
        speech_segments: Sequence[FrameSpan],
    ) -> None:
        talk_runs = join_runs(utterances, TALK_GAP_FRAMES)
        self.utterance_count += len(utterances)
        self.segment_miss_count += int((_measure_overlaps(utterances, speech_segments) == 0).sum())
        self.true_talk_frame_count += sum(run.end - run.start for run in talk_runs)
        # Unlabelled frames are not scored, except in gaps that count as talk time.
        scored_runs = remove_overlaps([*talk_runs, *true_runs])
        self.detected_talk_frame_count += int(_measure_overlaps(scored_runs, speech_segments).sum())

    def _score_beeps(self, beeps: Sequence[FrameSpan], tone_segments: Sequence[FrameSpan]) -> None:
        starts, ends = _stack_boundaries(tone_segments)
        self.beep_count += len(beeps)
        for start, end, _ in beeps:
            start_range = [start - BEEP_TOLERANCE_FRAMES, start + BEEP_TOLERANCE_FRAMES + 1]
            end_errors = np.abs(ends[slice(*starts.searchsorted(start_range))] - end)
            self.timed_beep_count += bool((end_errors <= BEEP_TOLERANCE_FRAMES).any())

    def _score_steady_labels(self, utterances: Sequence[FrameSpan], steady: Runs) -> None:
        for index, (start, end, _) in enumerate(utterances):
            previous_end = utterances[index - 1].end if index else 0
            next_start = (
                utterances[index + 1].start if index + 1 < len(utterances) else steady.frame_count
            )
            detections = _select_runs(SPEECH, steady.iter_range(start, end + LATE_TOLERANCE_FRAMES))
            self.steady_miss_count += not detections
            if start - previous_end >= MIN_PAUSE_FRAMES:
                self.onsets.append(
                    (detections[0].start - start) / FRAME_RATE if detections else math.inf
                )
            if detections and next_start - end >= MIN_PAUSE_FRAMES:
                last_run = _select_runs(SPEECH, steady.iter_range(start, next_start))[-1]
                self.releases.append(max(last_run.end - end, 0) / FRAME_RATE)


def find_wake_ups(true_runs: Sequence[FrameSpan], steady: Runs) -> list[str]:
    """Return the true class at each wake-up: a switch of `steady` to speech outside speech.

    A switch within LATE_TOLERANCE_FRAMES after an utterance is a late detection, not a wake-up.
    """
    speech_onsets, _ = _stack_boundaries(_select_runs(SPEECH, steady))
    true_labels: list[str] = []
    tolerance_end = 0
    for start, end, label in true_runs:
        if label == SPEECH:
            tolerance_end = end + LATE_TOLERANCE_FRAMES
        else:
            start_index, end_index = speech_onsets.searchsorted([max(start, tolerance_end), end])
            true_labels += [label] * int(end_index - start_index)
    return true_labels


def _select_runs(label: str, runs: Iterable[FrameSpan]) -> list[FrameSpan]:
    return [run for run in runs if run.label == label]


def _stack_boundaries(runs: Sequence[FrameSpan]) -> Ints:
    """Return the start and end frames of `runs` as two rows."""
    return np.array([run[:2] for run in runs], int).reshape(-1, 2).T


def _measure_overlaps(runs: Sequence[FrameSpan], segments: Sequence[FrameSpan]) -> Ints:
    """Count the frames of each run that are in `segments`, which are sorted and non-overlapping."""
    if not segments:
        return np.zeros(len(runs), int)
    starts, ends = _stack_boundaries(segments)
    cumulative_lengths = np.cumsum(ends - starts)
    boundaries = np.column_stack([starts, ends]).ravel()
    coverage = np.column_stack([cumulative_lengths - (ends - starts), cumulative_lengths]).ravel()
    start_coverage, end_coverage = np.interp(_stack_boundaries(runs), boundaries, coverage)
    return np.rint(end_coverage - start_coverage).astype(int)
