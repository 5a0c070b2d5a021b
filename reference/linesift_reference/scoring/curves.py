"""The recalls of two classes as functions of a decision threshold."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ..model.labels import MUSICAL_LABELS
from ..signals import Floats


class Curve(NamedTuple):
    """Recall at each threshold, of the class above it and of the class below it."""

    upper: Floats
    lower: Floats

    @property
    def mean(self) -> Floats:
        return (self.upper + self.lower) / 2


class Curves:
    """Per-class histograms of a frame score. `upper` is the positive class, with high scores."""

    def __init__(self, upper: str, thresholds: Floats) -> None:
        self.upper = upper
        self.thresholds = thresholds
        self._counts: dict[str, Floats] = defaultdict(partial(np.zeros, len(thresholds) + 1))

    def add_values(self, true_class: str, values: Floats) -> None:
        if len(values):
            bin_indices = np.searchsorted(self.thresholds, values)
            self._counts[true_class] += np.bincount(bin_indices, minlength=len(self.thresholds) + 1)

    def merge_counts(self, other: Self) -> None:
        for true_class, counts in other._counts.items():
            self._counts[true_class] += counts

    def compute_curves(self) -> dict[str, Curve]:
        """Return the curves of `upper` against each other class, and against music plus song."""
        if self.upper not in self._counts:
            return {}
        negative_sets = [[name] for name in sorted(self._counts) if name != self.upper]
        if all([name] in negative_sets for name in MUSICAL_LABELS):
            negative_sets.append(list(MUSICAL_LABELS))
        upper_recall = 1 - self._compute_cdf([self.upper])
        return {
            " and ".join(names): Curve(upper_recall, self._compute_cdf(names))
            for names in negative_sets
        }

    def _compute_cdf(self, true_classes: Sequence[str]) -> Floats:
        counts = np.sum([self._counts[name] for name in true_classes], axis=0)
        return counts.cumsum()[:-1] / counts.sum()
