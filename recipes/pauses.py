"""Marks the pauses in clean speech with Silero VAD, so that breaths and clicks are not speech."""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation

from linesift_reference.clips import Span
from linesift_reference.model.labels import SILENCE, SPEECH
from linesift_reference.signals import RATE, Floats
from linesift_reference.simulation.levels import NOMINAL_LEVEL, scale_to_level

sys.path.append(str(Path(__file__).parents[1] / "benchmarks" / "speed"))
from silero import CHUNK_SIZE, compute_speech_probabilities

SPEECH_THRESHOLD = 0.35
# One element per 32 ms chunk. Silero detects onsets late, so spans are extended, mostly
# backwards; the signal level later determines the exact boundaries within each span.
DILATION_MASK = np.array([1, 1, 1, 1, 1, 0, 0], bool)


def detect_speech_spans(samples: Floats) -> list[Span]:
    """Alternating speech and silence spans, or an empty list if `samples` has no speech."""
    is_speech = (
        compute_speech_probabilities(scale_to_level(samples, NOMINAL_LEVEL)) > SPEECH_THRESHOLD
    )
    is_speech = binary_dilation(is_speech, DILATION_MASK)
    if not is_speech.any():
        return []
    boundaries = [0, *np.flatnonzero(np.diff(is_speech)) + 1, len(is_speech)]
    return [
        Span(
            start * CHUNK_SIZE / RATE,
            end * CHUNK_SIZE / RATE,
            SPEECH if is_speech[start] else SILENCE,
        )
        for start, end in pairwise(boundaries)
    ]
