"""Silero VAD's outputs in the form of a linesift model's, cached on disk."""

import hashlib
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "speed"))

from downloads import CACHE_DIRECTORY, SILERO_VERSION

from linesift.pipeline.masks import find_run_boundaries, find_runs
from linesift_reference.clips import Span
from linesift_reference.model.labels import MUSIC, SPEECH
from linesift_reference.scoring.runs import Runs
from linesift_reference.scoring.scoreboard import VOICE_THRESHOLD, Outputs
from linesift_reference.signals import FRAME_RATE, HOP, Bools, Floats, Samples, to_frames, to_pcm

SILERO = "silero"  # its name among the models
SILERO_CLASSES = (SPEECH, MUSIC)  # every frame that is not speech counts as music
OUTPUT_DIRECTORY = CACHE_DIRECTORY / f"silero-vad-{SILERO_VERSION}-outputs"
CHUNK_SIZE = 256  # samples per probability
START_FRAMES = to_frames(0.2)  # consecutive frames with voice that start speech
END_FRAMES = to_frames(0.5)  # consecutive frames without voice that end it


def compute_silero_outputs(samples: Samples) -> Outputs:
    """Score each frame by the last chunk that is complete at its end, so without look-ahead."""
    chunk_counts = np.arange(HOP, len(samples) + 1, HOP) // CHUNK_SIZE
    voice = np.append(0, _load_probabilities(to_pcm(samples)))[chunk_counts]
    has_voice = voice >= VOICE_THRESHOLD
    is_steady = _debounce_voice(has_voice)
    outputs = Outputs(*(Runs(np.where(mask, SPEECH, MUSIC)) for mask in (has_voice, is_steady)))
    outputs.push_voice(voice)
    for start, end in find_runs(is_steady):  # a segment excludes both debounce delays
        voice_end = start + 1 + int(has_voice[start:end].nonzero()[0][-1])
        outputs.segments.append(
            Span((start + 1 - START_FRAMES) / FRAME_RATE, voice_end / FRAME_RATE, SPEECH)
        )
    return outputs


def _debounce_voice(has_voice: Bools) -> Bools:
    is_steady = np.zeros(len(has_voice), bool)
    for start, end in pairwise(find_run_boundaries(has_voice)):
        switch_frame = start - 1 + (START_FRAMES if has_voice[start] else END_FRAMES)
        if switch_frame < end:
            is_steady[switch_frame:] = has_voice[start]
    return is_steady


def _load_probabilities(pcm: Samples) -> Floats:
    path = OUTPUT_DIRECTORY / f"{hashlib.sha256(pcm.tobytes()).hexdigest()}.npy"
    if not path.exists():
        from silero import compute_speech_probabilities  # imports ONNX Runtime

        OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
        probabilities = compute_speech_probabilities(pcm).astype(np.float32)
        with NamedTemporaryFile(dir=OUTPUT_DIRECTORY, delete=False) as file:
            np.save(file, probabilities)
        Path(file.name).replace(path)  # atomic, so an interrupted run leaves no truncated entry
    return np.load(path)
