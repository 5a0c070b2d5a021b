"""Input sequences of a parent's classes: from the replay bank, or else from its replay model."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...model.model import Model
from ...signals import Floats, Ints
from ...stages.inputs import get_hops_per_step
from ...stages.standardise import INPUT_LIMIT, standardise_features
from .replay import sample_replay
from .replay_bank import UNLABELLED, read_replay_bank

SEQUENCE_HOP_COUNT = 512
TEST_FRACTION = 0.2  # of the bank: never trained on, and scored in the report
TEST_SEQUENCES_PER_CLASS = 16  # sampled from the replay model
# Augmentation of each training sequence, in standardised units.
BLEND_RANGE = (-0.4, 0.4)  # the weight of a second sequence; none if below 0
GAIN_DEVIATION = 0.1  # of each input
OFFSET_DEVIATION = 0.1


class Sequences(NamedTuple):
    """Each field is sequences x steps."""

    features: Floats  # the standardised inputs, then the level rise
    class_indices: Ints  # into the parent's classes, or UNLABELLED
    voice: Ints  # 0, 1 or UNLABELLED


class ReplaySource:
    def __init__(self, parent: Model) -> None:
        bank, classes = read_replay_bank(), parent.trained_classes
        self._replay = parent.arrays["replay"]
        self.step_count = SEQUENCE_HOP_COUNT // get_hops_per_step(parent.features)
        self.uses_bank = bank.supports_model(parent)
        bank_classes = bank.classes if self.uses_bank else ()
        self._sampled_classes = np.flatnonzero([name not in bank_classes for name in classes])
        if self.uses_bank:
            features = bank.features.copy()
            features[..., :-1] = standardise_features(
                features[..., :-1], parent.arrays["input_mean"], parent.arrays["input_scale"]
            )
            # UNLABELLED is -1, so it indexes the last element.
            parent_indices = np.array([*map(classes.index, bank.classes), UNLABELLED])
            self._bank = Sequences(features, parent_indices[bank.class_indices], bank.voice)
            self._test_count = round(TEST_FRACTION * len(features))

    def draw_training_features(self, sequence_count: int, rng: Generator) -> Floats:
        """Return `Sequences.features` for augmented sequences."""
        primary, secondary = (self._draw_features(sequence_count, rng) for _ in range(2))
        angles = rng.uniform(*BLEND_RANGE, (sequence_count, 1, 1)).clip(0) * np.pi / 2
        gains, offsets = rng.standard_normal((2, sequence_count, 1, primary.shape[-1]))
        gains = 1 + GAIN_DEVIATION * gains
        primary *= (gains * np.cos(angles)).astype(np.float32)
        primary += secondary * (gains * np.sin(angles)).astype(np.float32)
        primary += (OFFSET_DEVIATION * offsets).astype(np.float32)
        return primary.clip(-INPUT_LIMIT, INPUT_LIMIT)

    def draw_test_sequences(self, rng: Generator) -> Sequences:
        """Return labelled sequences that `draw_training_features` never returns."""
        class_indices = np.repeat(self._sampled_classes, TEST_SEQUENCES_PER_CLASS)
        labels = np.repeat(class_indices[:, None], self.step_count, axis=1)
        features = self._sample_replay_model(class_indices, rng)
        parts = [Sequences(features, labels, np.full_like(labels, UNLABELLED))]
        if self.uses_bank:
            parts.append(Sequences._make(field[: self._test_count] for field in self._bank))
        return Sequences(*map(np.concatenate, zip(*parts, strict=True)))

    def _draw_features(self, sequence_count: int, rng: Generator) -> Floats:
        class_indices = rng.integers(len(self._replay), size=sequence_count)
        is_sampled = np.isin(class_indices, self._sampled_classes)
        sampled_features = self._sample_replay_model(class_indices[is_sampled], rng)
        if not self.uses_bank:
            return sampled_features
        bank_indices = rng.integers(self._test_count, len(self._bank.features), sequence_count)
        features = self._bank.features[bank_indices]
        features[is_sampled] = sampled_features
        return features

    def _sample_replay_model(self, class_indices: Ints, rng: Generator) -> Floats:
        """The replay model has no level rise, so that column is 0."""
        inputs = sample_replay(self._replay, class_indices, self.step_count, rng)
        return np.pad(inputs, ((0, 0), (0, 0), (0, 1)))
