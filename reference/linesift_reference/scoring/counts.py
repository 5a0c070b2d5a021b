"""Frame counts by true class, predicted label and source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..model.labels import MUSIC, SONG
from ..signals import Floats
from .annotations import Annotation, to_frame_slice
from .confusion import Confusion
from .runs import Runs

RESAMPLE_COUNT = 2000


class CountKey(NamedTuple):
    true_class: str
    style: str
    handset: str
    group: str


class FrameCounts:
    """Accumulates the labels of recordings, and builds confusion matrices from them."""

    def __init__(self, classes: Sequence[str], pooled: Mapping[str, str] | None = None) -> None:
        """`pooled` maps each true class that training merged into another to the model's class."""
        self.classes = tuple(classes)
        pooled = {SONG: MUSIC, **(pooled or {})}  # applies if the model has no song class
        self._expected_labels = {
            true_class.casefold(): label for true_class, label in pooled.items() if label in classes
        }
        self._expected_labels |= {label.casefold(): label for label in classes}
        self._counts: dict[CountKey, Floats] = defaultdict(partial(np.zeros, len(self.classes)))

    def get_expected_label(self, true_class: str) -> str | None:
        if true_class in self.classes:
            return true_class
        return self._expected_labels.get(true_class.casefold())

    def add_recording(self, annotations: Iterable[Annotation], predictions: Runs) -> None:
        for span in annotations:
            frames, label_counts = to_frame_slice(span), dict.fromkeys(self.classes, 0)
            for start, end, label in predictions.iter_range(frames.start, frames.stop):
                label_counts[label] += end - start
            if any(label_counts.values()):
                key = CountKey(span.label, span.style, span.handset, span.group)
                self._counts[key] += list(label_counts.values())

    @property
    def true_classes(self) -> list[str]:
        """The annotated classes: first in the model's order, then the rest sorted by name."""
        names = {key.true_class for key in self._counts}
        return [name for name in self.classes if name in names] + sorted(names - {*self.classes})

    @property
    def confusion(self) -> Confusion:
        return self._build_confusion(self.split_by_facet("group")[1].counts.sum(axis=0))

    def count_groups(self, true_classes: Collection[str]) -> int:
        """Count the groups that have frames of any of `true_classes`."""
        return len({key.group for key in self._counts if key.true_class in true_classes})

    def split_by_facet(self, facet: str) -> tuple[list[str], Confusion]:
        """Return the values of `facet`, and their confusion matrices stacked on axis 0."""
        values = sorted({getattr(key, facet) for key in self._counts})
        indices = {value: index for index, value in enumerate(values)}
        true_classes = self.true_classes
        counts = np.zeros((len(values), len(true_classes), len(self.classes)))
        for key, label_counts in self._counts.items():
            counts[indices[getattr(key, facet)], true_classes.index(key.true_class)] += label_counts
        return values, self._build_confusion(counts)

    def resample_groups(self) -> Confusion:
        """Return bootstrap resamples over groups, because frames within a group are correlated.

        The seed is fixed, so the resamples of two models on the same data are paired.
        """
        rng, counts = np.random.default_rng(0), self.split_by_facet("group")[1].counts
        resamples = [
            np.bincount(rng.integers(len(counts), size=len(counts)), minlength=len(counts))
            @ counts.reshape(len(counts), -1)
            for _ in range(RESAMPLE_COUNT)
        ]
        return self._build_confusion(np.reshape(resamples, (RESAMPLE_COUNT, *counts.shape[1:])))

    def _build_confusion(self, counts: Floats) -> Confusion:
        expected_labels = {name: self.get_expected_label(name) for name in self.true_classes}
        return Confusion(expected_labels, self.classes, counts)
