"""The replay model: a generative model of each class's inputs, stored with the net.

Fine-tuning samples it for the classes that the replay bank does not cover. Each class is a Markov
chain over a few clusters of standardised inputs. A row holds one cluster's mean, its standard
deviation, and the transition probabilities to each cluster. No audio can be recovered from it.
"""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import kmeans2
from scipy.signal import lfilter

from ...errors import require
from ...methods.net import REPLAY_CLUSTER_COUNT
from ...model.model import Model
from ...signals import Floats, Ints
from ...stages.standardise import standardise_features
from .examples import Example

MAX_STEP_COUNT = 60000
RESIDUAL_POLE = 0.6  # AR(1) coefficient of the residuals about a cluster's mean


def fit_replay_models(
    examples: Sequence[Example],
    classes: Sequence[str],
    statistics: Mapping[str, Floats],
    parent: Model | None,
    rng: Generator,
) -> Floats:
    """Return the replay models of `parent`, then one for each of `classes` that it lacks."""
    joined = Example(*(np.concatenate(field) for field in zip(*examples, strict=True)))
    replay_models = list(parent.arrays["replay"]) if parent else []
    for index in range(len(replay_models), len(classes)):
        inputs = joined.inputs[(joined.labels[:, index] == 1) & (joined.label_weights > 0)]
        require(len(inputs), f"class {classes[index]!r} has too little audio outside pauses")
        inputs = standardise_features(inputs, statistics["input_mean"], statistics["input_scale"])
        replay_models.append(fit_replay(inputs, rng))
    return np.array(replay_models)


def fit_replay(inputs: Floats, rng: Generator) -> Floats:
    """Fit a replay model to `inputs`: one class's steps in chronological order."""
    inputs = inputs[:MAX_STEP_COUNT].astype(float)
    with warnings.catch_warnings():  # kmeans2 warns about empty clusters
        warnings.simplefilter("ignore")
        means, cluster_indices = kmeans2(
            inputs, inputs[rng.integers(len(inputs), size=REPLAY_CLUSTER_COUNT)], minit="matrix"
        )
    memberships = np.eye(REPLAY_CLUSTER_COUNT)[cluster_indices]
    member_counts = memberships.sum(axis=0)
    variances = (
        memberships.T
        @ np.square(inputs - means[cluster_indices])
        / np.maximum(member_counts, 1)[:, None]
    )
    transitions = memberships[:-1].T @ memberships[1:] + member_counts / len(inputs)
    transitions /= transitions.sum(axis=1, keepdims=True)
    return np.hstack([means, np.sqrt(variances), transitions]).astype(np.float16)


def sample_replay(replay: Floats, class_indices: Ints, step_count: int, rng: Generator) -> Floats:
    """Return sequences x steps x inputs, with one sequence for each of `class_indices`."""
    cluster_parameters, transitions = np.split(
        replay.astype(np.float32), [-REPLAY_CLUSTER_COUNT], axis=-1
    )
    cdfs = transitions.cumsum(axis=-1)[..., :-1]
    cluster_indices = [rng.integers(REPLAY_CLUSTER_COUNT, size=len(class_indices))]
    for draws in rng.random((step_count - 1, len(class_indices), 1)):
        cluster_indices.append((cdfs[class_indices, cluster_indices[-1]] < draws).sum(axis=-1))
    means, deviations = np.split(
        cluster_parameters[class_indices[:, None], np.transpose(cluster_indices)], 2, axis=-1
    )
    noise = rng.standard_normal(means.shape, np.float32)
    residuals = lfilter([np.sqrt(1 - RESIDUAL_POLE**2)], [1, -RESIDUAL_POLE], noise, axis=1)
    return means + deviations * residuals.astype(np.float32)
