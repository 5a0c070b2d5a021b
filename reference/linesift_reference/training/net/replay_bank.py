"""Short sequences of real net inputs, on which fine-tuning distils the parent.

All stock nets read the same inputs, so they share one bank. recipes/replay_bank.py builds it from
composed training calls. The file is transform-coded: each step is predicted linearly from the
previous one, and the residual is quantised along its principal axes.
"""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...model.frontend import FrontEnd
from ...model.model import Model
from ...signals import Floats, Ints

BANK_PATH = Path(__file__).with_suffix(".npz")
QUANTISATION_STEP = 0.6  # standard deviations
RIDGE_PENALTY = 0.03  # regularises the predictor, since some inputs are collinear
UNLABELLED = -1


class ReplayBank(NamedTuple):
    classes: tuple[str, ...]
    blocks: tuple[str, ...]
    frontend: FrontEnd
    features: Floats  # sequences x steps x (the inputs before standardisation, then the level rise)
    class_indices: Ints  # sequences x steps: an index into `classes`, or UNLABELLED
    voice: Ints  # sequences x steps: 0, 1 or UNLABELLED

    def supports_model(self, model: Model) -> bool:
        """Whether `model` reads the inputs of this bank, and has all of its classes."""
        has_same_inputs = (model.features, model.frontend) == (self.blocks, self.frontend)
        return has_same_inputs and {*self.classes} <= {*model.trained_classes}


def write_replay_bank(bank: ReplayBank, path: Path) -> None:
    features = bank.features.astype(float)
    mean, scale = features.mean(axis=(0, 1)), features.std(axis=(0, 1))
    steps = ((features - mean) / scale).swapaxes(0, 1)
    previous, current = np.concatenate(steps[:-1]), np.concatenate(steps[1:])
    penalty = RIDGE_PENALTY * len(previous) * np.eye(len(mean))
    predictor = np.linalg.solve(previous.T @ previous + penalty, previous.T @ current)
    axes = np.linalg.eigh(np.cov(current - previous @ predictor, rowvar=False))[1]
    basis = QUANTISATION_STEP * axes.T
    codes, decoded = np.empty(steps.shape, np.int8), np.zeros_like(steps[0])
    for index, step in enumerate(steps):  # closed loop, so that errors do not accumulate
        prediction = decoded @ predictor
        codes[index] = np.rint((step - prediction) @ axes / QUANTISATION_STEP).clip(-127, 127)
        decoded = prediction + codes[index] @ basis
    header = {"classes": bank.classes, "blocks": bank.blocks, "frontend": asdict(bank.frontend)}
    np.savez_compressed(
        path,
        header=json.dumps(header),
        codes=np.ascontiguousarray(codes.T),  # deflate is most effective on one axis at a time
        predictor=predictor.astype(np.float32),
        basis=basis.astype(np.float32),
        mean=mean.astype(np.float32),
        scale=scale.astype(np.float32),
        class_indices=bank.class_indices.astype(np.int8),
        voice=bank.voice.astype(np.int8),
    )


@cache
def read_replay_bank(path: Path = BANK_PATH) -> ReplayBank:
    with np.load(path) as archive:
        arrays = dict(archive)
    steps = np.ascontiguousarray(arrays["codes"].T) @ arrays["basis"]
    for index in range(1, len(steps)):
        steps[index] += steps[index - 1] @ arrays["predictor"]
    header = json.loads(str(arrays["header"]))
    return ReplayBank(
        tuple(header["classes"]),
        tuple(header["blocks"]),
        FrontEnd(**header["frontend"]),
        steps.swapaxes(0, 1) * arrays["scale"] + arrays["mean"],
        arrays["class_indices"],
        arrays["voice"],
    )
