"""Measures forgetting: scores a tuned net and its parent on replay sequences unseen in tuning."""

from typing import Any

import numpy as np
from numpy.random import Generator

from ...model.labels import MUSICAL_LABELS, SPEECH
from ...model.model import Model
from ...model.outputs import OUTPUTS, VOICE, locate_outputs
from ...signals import Bools
from .network import run_from_initial_state
from .replay_source import ReplaySource, Sequences

WARM_UP_FRACTION = 0.1  # of a sequence, which starts cold and mid-sound: not scored


def compare_on_replay(
    parent: Model, tuned: Model, source: ReplaySource, rng: Generator
) -> dict[str, Any]:
    """Return the recall of each class of `parent`, and the speech and voice errors if defined."""
    sequences = source.draw_test_sequences(rng)
    return {
        "source": "bank" if source.uses_bank else "model",
        "sequences": len(sequences.features),
        "before": _score_sequences(parent, sequences),
        "after": _score_sequences(tuned, sequences),
    }


def _score_sequences(model: Model, sequences: Sequences) -> dict[str, Any]:
    features, expected_indices, voice = (field.swapaxes(0, 1) for field in sequences)
    rows = np.asarray(
        run_from_initial_state(model.arrays, model.settings["pooling"], features[..., :-1])
    )
    start = round(WARM_UP_FRACTION * len(rows))
    rows, expected_indices, voice = rows[start:], expected_indices[start:], voice[start:]
    classes = model.trained_classes
    predicted_indices = rows[..., : len(classes)].argmax(axis=-1)
    scores: dict[str, Any] = {
        "recall": {
            name: float(np.mean(predicted_indices[expected_indices == index] == index))
            for index, name in enumerate(classes)
            if index in expected_indices
        }
    }
    if SPEECH in classes:
        speech_index = classes.index(SPEECH)
        is_musical = np.isin(expected_indices, np.flatnonzero(np.isin(classes, MUSICAL_LABELS)))
        scores["speech_error"] = _compute_balanced_error(
            predicted_indices == speech_index, expected_indices == speech_index, is_musical
        )
    if voice_rows := locate_outputs(len(classes), model.settings).get(VOICE):
        logits, _ = OUTPUTS[VOICE].compute_logits(rows[..., voice_rows], 0.0)
        scores["voice_error"] = _compute_balanced_error(logits >= 0, voice == 1, voice == 0)
    return scores


def _compute_balanced_error(
    is_detected: Bools, is_positive: Bools, is_negative: Bools
) -> float | None:
    """The mean of the miss rate and the false-alarm rate, or None if either is undefined."""
    if not (is_positive.any() and is_negative.any()):
        return None
    return float(np.mean(~is_detected[is_positive]) + np.mean(is_detected[is_negative])) / 2
