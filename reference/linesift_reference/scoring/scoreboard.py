"""All metrics of one model on labelled audio."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..clips import Span
from ..model.labels import MUSIC, MUSICAL_LABELS, SONG, SPEECH
from ..signals import Floats
from .activity import PAUSE_LABELS, SpeechActivity, find_wake_ups
from .annotations import Annotation
from .confusion import Confusion
from .counts import FrameCounts
from .delay import measure_change_delays
from .runs import Runs, build_true_runs

NO_SPEECH = "no speech"
VOICE_THRESHOLD = 0.5
BINARY_CATEGORIES = {SPEECH: SPEECH, MUSIC: MUSIC, SONG: MUSIC}


@dataclass
class Outputs:
    """The predictions of a model for one channel of a recording."""

    labels: Runs = field(default_factory=Runs)  # the frame labels to score
    steady: Runs = field(default_factory=Runs)
    voice: Runs = field(default_factory=Runs)
    segments: list[Span] = field(default_factory=list)

    def push_voice(self, probabilities: Floats) -> None:
        self.voice.push(np.where(probabilities >= VOICE_THRESHOLD, SPEECH, NO_SPEECH))


def compute_voice_error(confusion: Confusion) -> Floats:
    """Return the mean of the miss rate and the false alarm rate of the voice output."""
    return 1 - (confusion.compute_recall(SPEECH) + confusion.compute_recall(NO_SPEECH)) / 2


def has_pause_labels(annotations: Iterable[Annotation]) -> bool:
    """Whether pauses are annotated. If they are not, a speech span may include pauses."""
    return any(annotation.label in PAUSE_LABELS for annotation in annotations)


class Scoreboard:
    """Accumulates metrics from the annotations and predictions of each recording."""

    def __init__(self, classes: Sequence[str], pooled: Mapping[str, str] | None = None) -> None:
        self.labels = FrameCounts(classes, pooled)
        self.voice = FrameCounts((SPEECH, NO_SPEECH))
        self.activity = SpeechActivity()
        self.wake_ups: Counter[str] = Counter()  # by true class
        self.delays: list[float] = []  # seconds, for changes between BINARY_CATEGORIES
        self.exact_delays: list[float] = []  # seconds, for changes between any two classes

    def add_recording(self, annotations: Sequence[Annotation], outputs: Outputs) -> None:
        self.labels.add_recording(annotations, outputs.labels)
        true_runs = build_true_runs(annotations, outputs.labels.frame_count)
        scored_runs = [
            (run, expected_label)
            for run in true_runs
            if (expected_label := self.labels.get_expected_label(run.label))
        ]
        expected_runs = [run._replace(label=label) for run, label in scored_runs]
        self.exact_delays += measure_change_delays(
            expected_runs, outputs.labels, {name: name for name in self.labels.classes}
        )
        binary_runs = [
            run._replace(label=BINARY_CATEGORIES[run.label])
            for run, _ in scored_runs
            if run.label in BINARY_CATEGORIES
        ]
        self.delays += measure_change_delays(binary_runs, outputs.labels, BINARY_CATEGORIES)
        if SPEECH not in self.labels.classes:
            return
        # Includes the classes that training pooled into speech.
        speech_classes = {run.label for run, label in scored_runs if label == SPEECH}
        true_runs = [
            run._replace(label=SPEECH) if run.label in speech_classes else run for run in true_runs
        ]
        self.wake_ups.update(find_wake_ups(true_runs, outputs.steady))
        if has_pause_labels(annotations):
            self.activity.add_recording(true_runs, outputs.steady, outputs.segments)
            voice_annotations = (
                span._replace(label=SPEECH if span.label in speech_classes else NO_SPEECH)
                for span in annotations
            )
            self.voice.add_recording(voice_annotations, outputs.voice)

    @property
    def has_activity(self) -> bool:
        """Whether any recording has both speech and pause annotations."""
        return self.activity.utterance_count > 0

    @property
    def paper_total(self) -> float:
        """Weighted recall: speech 1/2, music 1/4, song 1/4, the last two averaged over styles."""
        style_confusion = self.labels.split_by_facet("style")[1]
        music_recall, song_recall = (
            _compute_nan_mean(style_confusion.compute_recall(name)) for name in MUSICAL_LABELS
        )
        speech_recall = self.labels.confusion.compute_recall(SPEECH)
        return float(speech_recall / 2 + music_recall / 4 + song_recall / 4)


def _compute_nan_mean(values: Iterable[float]) -> float:
    """Return the mean of the non-NaN `values`, or NaN if there are none."""
    valid_values = [value for value in values if not math.isnan(value)]
    return sum(valid_values) / len(valid_values) if valid_values else math.nan
