"""Trains a dtw model: selects the training clips that best classify the rest as templates, then
refines them by LVQ."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from ..clips import Clip
from ..errors import require, require_in_range
from ..features.stream import parse_feature_names
from ..methods.dtw import (
    FRAMES_PER_STEP,
    MAX_SHARPNESS,
    MIN_STEPS,
    ClipExtractor,
    compute_clip_period,
    compute_log_distances,
)
from ..model.frontend import FrontEnd
from ..model.labels import SILENCE
from ..model.limits import MAX_DTW_BAND, MAX_DTW_STEPS, MAX_TEMPLATES
from ..model.model import Model
from ..options import Option, validate_options
from ..signals import FRAME, FRAME_RATE, RATE, Floats, Ints
from ..simulation.channel import Channel
from ..simulation.excerpts import collect_trained_classes, draw_excerpts
from ..stages.analysis import analyse_clip
from ..stages.logarithm import log_sum_exp
from .lvq import refine_templates
from .options import DISCRIMINATIVE, FEATURES, NORMALISE

FRONTEND = FrontEnd(cepstra=7)  # more cepstra use more flash without improving accuracy
STEP_SECONDS = FRAMES_PER_STEP / FRAME_RATE
LENGTH_LIMITS = (MIN_STEPS * STEP_SECONDS, MAX_DTW_STEPS * STEP_SECONDS)
WARP_LIMITS = (0.0, MAX_DTW_BAND * STEP_SECONDS)
TRAINING_SECONDS = 9600.0  # total over all classes
CANDIDATE_COUNT = 1200  # total over all classes
CLIP_STRIDE = 80  # frames between the clips of an excerpt
MARGIN_SCALE = 0.05  # nats; selection maximises the sum of tanh(margin / MARGIN_SCALE)
TARGET_STANDARD_DEVIATION = 4.0  # of each non-cepstral feature; about that of the cepstra


@validate_options
def fit(
    clips: Sequence[Clip],
    *,
    channel: Channel | None,
    seed: int,
    frontend: FrontEnd = FRONTEND,
    features: Annotated[Sequence[str], FEATURES] = ("improved_mfcc",),
    templates: Annotated[int | None, Option("for each class", "N")] = None,
    length: Annotated[float, Option("of the window", "SECONDS", limits=LENGTH_LIMITS)] = 2.5,
    warp: Annotated[float, Option("maximum time offset", "SECONDS", limits=WARP_LIMITS)] = 0.32,
    normalise: Annotated[bool, NORMALISE] = True,
    discriminative: Annotated[bool, DISCRIMINATIVE] = True,
) -> Model:
    """The default of `templates` gives 24 in total. `normalise` subtracts the mean of each clip.
    `discriminative` enables LVQ; without it, the templates are unmodified training clips."""
    classes, rng = collect_trained_classes(clips), np.random.default_rng(seed)
    templates = max(24 // len(classes), 4) if templates is None else templates
    check_options(classes, templates=templates)
    features = parse_feature_names(features)
    step_count, band = round(length / STEP_SECONDS), round(warp / STEP_SECONDS)
    clip_frame_count = step_count * FRAMES_PER_STEP

    clip_batches, sources = [], []
    for class_index, class_name in enumerate(classes):
        seconds = TRAINING_SECONDS / len(classes)
        excerpts = draw_excerpts(
            clips, class_name, seconds=seconds, length=length + 1, channel=channel, rng=rng
        )
        for excerpt_index, excerpt in enumerate(excerpts):
            extractor = ClipExtractor(features, frontend, normalise)
            frames = extractor.feature_stream.push(analyse_clip(excerpt.samples, frontend))
            ends = np.arange(len(frames), min(len(frames), clip_frame_count) - 1, -CLIP_STRIDE)
            if excerpt.active.mean() > 0.3:
                clip_batches.append(extractor.extract_clips(frames, ends, ends, step_count))
                sources += [(class_index, excerpt_index)] * len(ends)
        excerpt_count = len({index for label, index in sources if label == class_index})
        require(
            excerpt_count > 1,
            f"class {class_name} has too little audio: dtw with length={length:g} requires "
            f"at least {2 * length + 2:g} s",
        )
    labels, excerpt_indices = np.array(sources).T
    scales = _compute_scales(np.vstack(clip_batches), extractor, normalise)
    examples = extractor.normalise_clips(np.vstack(clip_batches), scales).astype(np.float32)

    candidates = np.concatenate(
        [
            rng.permutation(np.flatnonzero(labels == label))[: CANDIDATE_COUNT // len(classes)]
            for label in range(len(classes))
        ]
    )
    candidate_labels = labels[candidates]
    templates = min(templates, int(np.bincount(candidate_labels).min()))
    distances = compute_log_distances(examples, examples[candidates], band)
    # Distances within one excerpt are biased low, so the median of the row replaces them.
    is_same_excerpt = (labels[:, None] == candidate_labels) & (
        excerpt_indices[:, None] == excerpt_indices[candidates]
    )
    medians = np.broadcast_to(np.median(distances, 1, keepdims=True), distances.shape)
    distances[is_same_excerpt] = medians[is_same_excerpt]
    selection = select_templates(distances, labels, candidate_labels, templates)
    # Calibrated before LVQ, whose margins are wider on the training set than on unseen audio.
    sharpness = _calibrate_sharpness(distances[:, selection].min(axis=2), labels)
    template_clips: Floats = examples[candidates[selection]]
    if discriminative:
        template_clips = refine_templates(template_clips, examples, labels, band, rng)
    delay_frames = (clip_frame_count + compute_clip_period(step_count)) / 2 + step_count
    return Model(
        method="dtw",
        classes=(*classes, SILENCE),
        frontend=frontend,
        features=features,
        settings={
            "steps": step_count,
            "templates": templates,
            "band": band,
            "normalise": normalise,
            "sharpness": sharpness,
        },
        arrays={"scales": scales, "templates": template_clips},
        follow_noise_floor=True,
        delay=round(delay_frames / FRAME_RATE + FRAME / RATE / 2, 3),
    )


def select_templates(
    distances: Floats, labels: Ints, candidate_labels: Ints, template_count: int
) -> Ints:
    """Return classes x `template_count` column indices into `distances`, which holds examples x
    candidates of log distances. `labels` are the class indices of the examples.

    Greedy selection: each class in turn adds the candidate that most increases the margins of the
    examples. Two further passes reselect each template, given the others.
    """
    classes, weights = range(candidate_labels.max() + 1), _compute_balanced_weights(labels)
    example_indices = np.arange(len(labels))
    class_columns = [np.flatnonzero(candidate_labels == label) for label in classes]
    class_distances = [distances[:, columns] for columns in class_columns]
    selections = [
        [class_distances[label][labels == label].mean(axis=0).argmin()] for label in classes
    ]
    for _ in range(3 * template_count - 1):
        for label in classes:
            if len(selections[label]) == template_count:
                del selections[label][0]
            min_distances = np.array(
                [class_distances[k][:, selections[k]].min(1, initial=np.inf) for k in classes]
            )
            trial_distances = np.minimum(class_distances[label], min_distances[label][:, None])
            target_distances = min_distances[labels, example_indices][:, None]
            min_distances[label] = min_distances[labels, example_indices] = np.inf
            impostor_distances, in_class = min_distances.min(axis=0)[:, None], labels == label
            margins = impostor_distances[in_class] - trial_distances[in_class]
            gains = weights[in_class] @ np.tanh(margins / MARGIN_SCALE)
            margins = (
                np.minimum(impostor_distances[~in_class], trial_distances[~in_class])
                - target_distances[~in_class]
            )
            gains += weights[~in_class] @ np.tanh(margins / MARGIN_SCALE)
            gains[selections[label]] = -np.inf
            selections[label].append(gains.argmax())
    return np.array(
        [columns[selection] for columns, selection in zip(class_columns, selections, strict=True)]
    )


def _compute_balanced_weights(labels: Ints) -> Floats:
    """Return example weights that sum to 1 within each class."""
    return (1 / np.bincount(labels)[labels]).astype(np.float32)


def check_options(classes: Sequence[str], *, templates: int | None, **_: object) -> None:
    """Validate the options of `fit` that depend on `classes`, which is empty if unknown."""
    if templates is not None:
        require_in_range("templates", templates, 1, MAX_TEMPLATES // max(len(classes), 2))


def _compute_scales(clips: Floats, extractor: ClipExtractor, normalise: bool) -> Floats:
    variances = clips.var(axis=1).mean(axis=0) if normalise else clips.var(axis=(0, 1))
    scales = np.ones(len(variances))
    for name in {*extractor.column_features} - {"mfcc", "improved_mfcc"}:
        columns = extractor.column_features == name
        scales[columns] = TARGET_STANDARD_DEVIATION / np.sqrt(variances[columns].sum() + 1e-12)
    return scales


def _calibrate_sharpness(min_distances: Floats, labels: Ints) -> float:
    """Return the factor on the log distances that minimises the class-balanced cross-entropy."""
    factors = np.geomspace(1, MAX_SHARPNESS, 49)
    logits = -factors[:, None, None] * min_distances
    losses = log_sum_exp(logits) - logits[:, np.arange(len(labels)), labels]
    return round(4 * float(factors[(losses @ _compute_balanced_weights(labels)).argmin()])) / 4
