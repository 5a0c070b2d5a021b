"""A confusion matrix, and the metrics derived from it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..model.labels import MAIN_LABELS, MUSICAL_LABELS, SPEECH
from ..signals import Floats, Ints


def divide_or_nan(numerator: Floats, denominator: Floats | Ints) -> Floats:
    """Divide element-wise; NaN where `denominator` is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


@dataclass(frozen=True, eq=False)
class Confusion:
    """Metrics are fractions from 0 to 1, or NaN if the data or the model lacks a class.

    Leading axes of `counts` are batch axes, so many bootstrap resamples are scored at once.
    """

    expected_labels: Mapping[str, str | None]  # correct label of each true class, or None
    labels: tuple[str, ...]
    counts: Floats  # frame counts: ... x true classes x predicted labels

    def compute_fraction(self, true_classes: Sequence[str], labels: Sequence[str | None]) -> Floats:
        """Return the fraction of the frames of `true_classes` predicted as one of `labels`."""
        row_mask = [name in true_classes for name in self.expected_labels]
        label_counts = self.counts[..., row_mask, :].sum(axis=-2)
        matching_counts = label_counts[..., [label in labels for label in self.labels]]
        return divide_or_nan(matching_counts.sum(axis=-1), label_counts.sum(axis=-1))

    def select_complete_matrices(self, class_sets: Iterable[Collection[str]]) -> Self:
        """Select the stacked matrices that have frames in every one of `class_sets`."""
        counts = self.counts
        for class_set in class_sets:
            row_mask = [name in class_set for name in self.expected_labels]
            counts = counts[counts[:, row_mask].any(axis=(1, 2))]
        return replace(self, counts=counts)

    def compute_recall(self, true_class: str) -> Floats:
        """Return the fraction of the frames of `true_class` that are labelled correctly."""
        label = self.expected_labels.get(true_class)
        return self.compute_fraction([true_class] if label else [], [label])

    @property
    def accuracy(self) -> Floats:
        """Correct frames / scored frames."""
        is_correct = np.array(
            [
                [label == expected_label for label in self.labels]
                for expected_label in self.expected_labels.values()
            ]
        )
        return divide_or_nan(
            self.counts[..., is_correct].sum(axis=-1),
            self.counts[..., is_correct.any(1), :].sum(axis=(-2, -1)),
        )

    @property
    def mean_rate(self) -> Floats:
        """Balanced accuracy: the unweighted mean of the per-class recalls."""
        totals = self.counts.sum(axis=-1)
        is_scored = (totals != 0) & [label is not None for label in self.expected_labels.values()]
        recalls = np.stack([self.compute_recall(name) for name in self.expected_labels], axis=-1)
        return divide_or_nan(np.where(is_scored, recalls, 0).sum(axis=-1), is_scored.sum(axis=-1))

    @property
    def speech_error(self) -> Floats:
        """The mean of the speech miss rate and the false alarm rate on music and song."""
        speech_labels = [SPEECH] if SPEECH in self.labels else []
        miss_rate = 1 - self.compute_fraction(speech_labels, speech_labels)
        return (miss_rate + self.compute_fraction(MUSICAL_LABELS, speech_labels)) / 2

    @property
    def three_class(self) -> Floats:
        """The mean recall of speech, music and song, without pooling song into music."""
        recalls = [
            self.compute_fraction([name] * (name in self.labels), [name]) for name in MAIN_LABELS
        ]
        return np.mean(recalls, axis=0)
