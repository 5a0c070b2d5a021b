"""Discriminative training of DTW templates by learning vector quantisation (LVQ).

LVQ replaces the clip-specific content of a template with content that separates the classes.
"""

import math

import numpy as np
from numpy.random import Generator

from ..methods.dtw import VALUE_LIMIT, compute_log_distances
from ..signals import Floats, Ints

EPOCH_COUNT = 10
BATCH_SIZE = 256
INITIAL_LEARNING_RATE = 0.3  # decays linearly to zero
MARGIN_SCALE = 0.12  # nats; an example with a much larger absolute margin has no gradient


def refine_templates(
    initial_templates: Floats, examples: Floats, labels: Ints, band: int, rng: Generator
) -> Floats:
    """Move the nearest same-class template towards each example, and the nearest other-class
    template away from it, along their warping paths.

    `initial_templates` has the shape classes x templates x steps x coefficients.
    """
    class_count, templates_per_class = initial_templates.shape[:2]
    templates = np.vstack(list(initial_templates))
    template_labels = np.repeat(np.arange(class_count), templates_per_class)
    probabilities = 1 / (class_count * np.bincount(labels)[labels])  # class-balanced sampling
    batch_count = math.ceil(EPOCH_COUNT * len(labels) / BATCH_SIZE)
    for learning_rate in np.linspace(INITIAL_LEARNING_RATE, 0, batch_count, endpoint=False):
        batch = rng.choice(len(labels), BATCH_SIZE, p=probabilities)
        distances = compute_log_distances(examples[batch], templates, band)
        is_same_class = template_labels == labels[batch, None]
        masked_distances = np.where([is_same_class, ~is_same_class], distances, np.inf)
        target_distances, impostor_distances = masked_distances.min(axis=2)
        weights = 1 - np.square(np.tanh((impostor_distances - target_distances) / MARGIN_SCALE))

        updates, weight_sums = np.zeros_like(templates), np.zeros_like(templates[..., :1])
        for sign, indices in zip((1, -1), masked_distances.argmin(axis=2), strict=True):
            paths = weights[:, None, None] * compute_warping_paths(
                templates[indices], examples[batch], band
            )
            step_weights = paths.sum(axis=2, keepdims=True)
            residuals = paths @ examples[batch] - step_weights * templates[indices]
            np.add.at(updates, indices, sign * residuals)
            np.add.at(weight_sums, indices, step_weights)
        # Normalising prevents overshoot of a template that is nearest to most of the batch.
        templates += learning_rate * updates / np.maximum(weight_sums, BATCH_SIZE / len(templates))
        np.clip(templates, -VALUE_LIMIT, VALUE_LIMIT, out=templates)
    return templates.reshape(initial_templates.shape)


def compute_warping_paths(templates: Floats, clips: Floats, band: int) -> Floats:
    """Return pairs x template steps x clip steps, with 1 on the optimal path of each pair."""
    pair_count, step_count, _ = templates.shape
    local_costs = np.square(templates).sum(2)[:, :, None] + np.square(clips).sum(2)[:, None]
    local_costs -= 2 * templates @ clips.transpose(0, 2, 1)
    # costs[i, j] is the cumulative cost of cell (i - 1, j - 1).
    costs = np.full((step_count + 1, step_count + 1, pair_count), np.inf, local_costs.dtype)
    costs[0, 0] = 0
    for i in range(step_count):
        for j in range(max(i - band, 0), min(i + band + 1, step_count)):
            predecessor_cost = np.minimum(costs[i, j], np.minimum(costs[i, j + 1], costs[i + 1, j]))
            costs[i + 1, j + 1] = local_costs[:, i, j] + predecessor_cost

    paths, pair_indices = np.zeros_like(local_costs), np.arange(pair_count)
    row = column = np.full(pair_count, step_count - 1)
    for _ in range(2 * step_count - 1):  # maximum path length; shorter paths stay at (0, 0)
        paths[pair_indices, row, column] = 1
        predecessor_costs = [
            costs[row + row_offset, column + column_offset, pair_indices]
            for row_offset, column_offset in ((0, 0), (0, 1), (1, 0))  # diagonal, up, left
        ]
        direction = np.argmin(predecessor_costs, axis=0)
        row = np.maximum(row - (direction != 2), 0)
        column = np.maximum(column - (direction != 1), 0)
    return paths
