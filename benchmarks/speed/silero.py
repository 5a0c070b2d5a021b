"""Silero VAD through ONNX Runtime, on one thread."""

import os
from functools import cache

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime is imported

import numpy as np
import onnxruntime
from downloads import fetch_silero_weights

from linesift_reference.signals import RATE, Floats, Samples, to_floats

CHUNK_SIZE, CONTEXT_SIZE = 256, 32  # new and preceding samples per inference


def compute_speech_probabilities(samples: Samples) -> Floats:
    """Return one speech probability per CHUNK_SIZE samples (32 ms)."""
    audio = np.pad(to_floats(samples), (CONTEXT_SIZE, 0)).astype(np.float32)[None]
    session, sample_rate, state = _load_session(), np.array(RATE), np.zeros((2, 1, 128), np.float32)
    probabilities = np.empty(len(samples) // CHUNK_SIZE)
    for index in range(len(probabilities)):
        chunk = audio[:, index * CHUNK_SIZE : (index + 1) * CHUNK_SIZE + CONTEXT_SIZE]
        output, state = session.run(None, {"input": chunk, "state": state, "sr": sample_rate})
        probabilities[index] = output[0, 0]
    return probabilities


@cache
def _load_session() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(fetch_silero_weights(), options, ["CPUExecutionProvider"])
