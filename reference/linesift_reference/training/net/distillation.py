"""Distils the parent during fine-tuning, which preserves the classes that the audio lacks."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit, softmax

from ...model.model import Model
from ...model.outputs import OUTPUTS, locate_outputs
from ...signals import Bools
from .batches import Batch
from .examples import Example
from .network import run_from_initial_state
from .replay_source import ReplaySource

# Each call of a batch draws one of these: the probability that a part of it is replaced.
REPLAY_PROBABILITIES = (0.0, 0.6, 1.0, 1.0)
SPLICE_FRACTION = 0.05  # of a sequence's length; so long after a splice, the labels are not used
CORRECTION_THRESHOLD = 0.5


def add_distillation_targets(
    batch: Batch, parent: Model, source: ReplaySource, rng: Generator
) -> Batch:
    """Splice replay sequences into `batch`, with the outputs of `parent` as their targets.

    Those are also the targets where `parent` agrees with the labels: otherwise the prior of the
    user's classes would grow at the cost of the absent ones. Every call starts cold, so that both
    nets have the same history.
    """
    example = Example(*(np.concatenate(field, dtype=np.float32) for field in batch.example))
    is_unlabelled = _splice_replay_sequences(example, source, rng)
    class_count = len(parent.trained_classes)
    rows = np.asarray(
        run_from_initial_state(parent.arrays, parent.settings["pooling"], example.inputs)
    )

    scores = softmax(rows[..., :class_count], axis=-1)
    is_correct = (scores * (example.labels[..., :class_count] == 1)).sum(-1) > CORRECTION_THRESHOLD
    is_distilled = is_unlabelled | is_correct
    example.label_weights[is_distilled] = 0
    soft_labels = np.zeros_like(example.labels)
    soft_labels[..., :class_count] = scores * is_distilled[..., None]

    for name, output_rows in locate_outputs(class_count, parent.settings).items():
        index = list(OUTPUTS).index(name)
        targets = example.output_targets[..., index, :]
        weights = example.output_weights[..., index, :]
        logits = OUTPUTS[name].compute_logits(rows[..., output_rows], example.level_rise)
        predicted = expit(np.stack(logits, axis=-1))
        is_distilled = is_unlabelled[..., None] | (
            np.abs(predicted - targets) < 1 - CORRECTION_THRESHOLD
        )
        np.copyto(targets, predicted, where=is_distilled)
        np.copyto(weights, 1, where=is_distilled)

    state_mask = batch.state_mask.copy()
    state_mask[0] = 0
    fields = (new.reshape(old.shape) for new, old in zip(example, batch.example, strict=True))
    return Batch(Example(*fields), state_mask, soft_labels.reshape(batch.soft_labels.shape))


def _splice_replay_sequences(example: Example, source: ReplaySource, rng: Generator) -> Bools:
    """Overwrite parts of `example`, which is steps x calls. Return where its labels are invalid."""
    step_count, call_count = example.level_rise.shape
    probabilities = np.resize(REPLAY_PROBABILITIES, call_count)
    is_replayed = rng.random((step_count // source.step_count, call_count)) < probabilities
    features = source.draw_training_features(int(is_replayed.sum()), rng)
    for field, values in (
        (example.inputs, features[..., :-1]),
        (example.level_rise, features[..., -1]),
    ):
        parts = field.reshape(-1, source.step_count, *field.shape[1:])
        parts.swapaxes(1, 2)[is_replayed] = values
    is_unlabelled = np.repeat(is_replayed, source.step_count, axis=0)
    splice_step_count = round(SPLICE_FRACTION * source.step_count)
    is_unlabelled[splice_step_count:] |= is_unlabelled[:-splice_step_count].copy()
    return is_unlabelled
