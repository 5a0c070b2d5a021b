"""Small distributions, each called with a generator, so that settings read as a table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..signals import Floats


class Bernoulli(NamedTuple):
    probability: float

    def __call__(self, rng: Generator, factor: float = 1.0) -> bool:
        return rng.random() < self.probability * factor


class Uniform(NamedTuple):
    low: float
    high: float

    def __call__(self, rng: Generator) -> float:
        return rng.uniform(self.low, self.high)


class LogUniform(Uniform):
    def __call__(self, rng: Generator) -> float:
        return float(self.low * (self.high / self.low) ** rng.random())


class Triangular(NamedTuple):
    low: float
    mode: float
    high: float

    def __call__(self, rng: Generator) -> float:
        return rng.triangular(self.low, self.mode, self.high)


class UniformInteger(NamedTuple):
    """Both ends are included."""

    low: int
    high: int

    def __call__(self, rng: Generator) -> int:
        return int(rng.integers(self.low, self.high + 1))


class Choice:
    """One of the options, or a draw from it if it is a distribution itself."""

    def __init__(self, *options: Any, weights: Sequence[float] | None = None) -> None:
        self._options = options
        self._probabilities = (
            None if weights is None else [weight / sum(weights) for weight in weights]
        )

    def __call__(self, rng: Generator) -> Any:
        option = self._options[rng.choice(len(self._options), p=self._probabilities)]
        return option(rng) if callable(option) else option


def compute_group_probabilities(lengths: Sequence[int], groups: Sequence[str]) -> Floats:
    """For each item. A group's total grows with the square root of its length, so that no speaker
    or band dominates."""
    group_lengths: Counter[str] = Counter()
    for length, group in zip(lengths, groups, strict=True):
        group_lengths[group] += length
    weights = np.array(lengths) / np.sqrt([group_lengths[group] for group in groups])
    return weights / weights.sum()
