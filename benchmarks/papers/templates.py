"""Paper B: five features on three pairwise tasks, under DTW and under Gaussian mixtures."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from material import Tables, format_percentages, format_table
from mixtures import Mixtures

from linesift_reference.clips import Clip
from linesift_reference.features.activity import detect_lpc_silence
from linesift_reference.features.clip import compute_centred_deltas
from linesift_reference.features.improved import compute_improved_mfcc
from linesift_reference.features.plp import RastaPlp, compute_plp
from linesift_reference.methods.dtw import (
    FRAMES_PER_STEP,
    compute_dtw_distances,
    compute_log_distances,
)
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.signals import RATE, Floats, Ints
from linesift_reference.simulation.channel import Channel
from linesift_reference.simulation.excerpts import WARM_UP_FRAME_COUNT, draw_excerpts
from linesift_reference.simulation.levels import scale_to_level
from linesift_reference.stages.analysis import analyse_clip
from linesift_reference.training.dtw import TARGET_STANDARD_DEVIATION, select_templates
from linesift_reference.training.lvq import refine_templates

CLASSES = ("speech", "music", "speech over music")
FEATURES = ("improved MFCC", "MFCC", "delta-MFCC", "RASTA-PLP cepstra", "PLP spectra")
FRONTEND = FrontEnd()
CLIP_FRAME_COUNT = 248  # 2.5 s, in whole steps
EXCERPT_SECONDS = 4  # before silence removal
CLIPS_PER_CLASS = 400  # in each of the training and test sets
TEMPLATES_PER_CLASS = 150  # when templates are not selected
SPEECH_TO_MUSIC_DB = (0.0, 10.0)

type FeatureArrays = dict[str, Floats]  # for each feature, clips x frames x coefficients


def draw_audio(
    clips: Sequence[Clip], class_name: str, rng: np.random.Generator
) -> Iterator[Floats]:
    if class_name == "speech over music":
        for speech, music in zip(
            *(draw_audio(clips, source_class, rng) for source_class in CLASSES[:2]), strict=False
        ):
            yield scale_to_level(speech, -26) + scale_to_level(
                music, -26 - rng.uniform(*SPEECH_TO_MUSIC_DB)
            )
        return
    seconds = 1.5 * CLIPS_PER_CLASS * EXCERPT_SECONDS
    excerpts = draw_excerpts(
        clips, class_name, seconds=seconds, length=EXCERPT_SECONDS, channel=None, rng=rng
    )
    full_length_excerpts = [
        excerpt.samples for excerpt in excerpts if len(excerpt.samples) == EXCERPT_SECONDS * RATE
    ]
    yield from (full_length_excerpts[index] for index in rng.permutation(len(full_length_excerpts)))


def draw_clips(corpus: Sequence[Clip], seed: int) -> tuple[FeatureArrays, Ints]:
    """Draw clips per class, apply a telephone channel, and return their non-silent frames."""
    rng = np.random.default_rng(seed)
    corpus = [  # paper B counts song as music
        replace(
            clip,
            spans=tuple(
                span._replace(label="music") if span.label == "song" else span
                for span in clip.spans
            ),
        )
        for clip in corpus
    ]
    clips_by_feature, targets = defaultdict(list), []
    for target, name in enumerate(CLASSES):
        for samples in draw_audio(corpus, name, rng):
            analysis = analyse_clip(Channel().apply(samples, rng), FRONTEND)
            active_indices = np.flatnonzero(~detect_lpc_silence(analysis.frames, FRONTEND.taper))
            frame_indices = active_indices[active_indices >= WARM_UP_FRAME_COUNT][:CLIP_FRAME_COUNT]
            if len(frame_indices) == CLIP_FRAME_COUNT and targets.count(target) < CLIPS_PER_CLASS:
                mfcc, power = analysis.mfcc, analysis.power
                feature_arrays = (
                    mfcc,
                    mfcc,
                    compute_centred_deltas(mfcc, 1),
                    RastaPlp().push(power),
                    compute_plp(power),
                )
                for feature, rows in zip(FEATURES, feature_arrays, strict=True):
                    clips_by_feature[feature].append(rows[frame_indices].astype(np.float32))
                targets.append(target)
    return {feature: np.array(rows) for feature, rows in clips_by_feature.items()}, np.array(
        targets
    )


def preprocess_as_published(feature: str, clips: Floats) -> Floats:
    """Keep the frame rate, and remove the level, which depends on the channel gain."""
    if feature == "PLP spectra":
        return clips - clips.mean(axis=2, keepdims=True)
    return compute_improved_mfcc(clips[..., 1:]) if feature == "improved MFCC" else clips[..., 1:]


def preprocess_as_linesift(feature: str, clips: Floats) -> Floats:
    """Subtract each clip's mean, which preserves level changes, and pool into 80 ms steps."""
    steps = pool_frames(clips - clips.mean(axis=1, keepdims=True), FRAMES_PER_STEP)
    return compute_improved_mfcc(steps) if feature == "improved MFCC" else steps


def pool_frames(clips: Floats, pool_size: int) -> Floats:
    return clips.reshape(len(clips), -1, pool_size, clips.shape[2]).mean(axis=2)


# Each classifier returns distances of shape test clips x 2; the prediction is the argmin.
def classify_with_stored_templates(training: Floats, targets: Ints, test: Floats) -> Floats:
    steps = pool_frames(test, 2)
    templates = [
        pool_frames(training[targets == target][:TEMPLATES_PER_CLASS], 2) for target in (0, 1)
    ]
    return np.column_stack(
        [
            compute_dtw_distances(steps, class_templates, 8).min(axis=1)
            for class_templates in templates
        ]
    )


def classify_with_selected_templates(training: Floats, targets: Ints, test: Floats) -> Floats:
    scale = TARGET_STANDARD_DEVIATION / np.sqrt(training.var(axis=1).mean(axis=0).sum())
    training, test = scale * training, scale * test
    distances = compute_log_distances(training, training, 4)
    np.fill_diagonal(distances, np.median(distances, axis=1))
    selected_indices = select_templates(distances, targets, targets, 12)
    templates = refine_templates(
        training[selected_indices], training, targets, 4, np.random.default_rng(0)
    )
    return np.column_stack(
        [
            compute_dtw_distances(test, class_templates, 4).min(axis=1)
            for class_templates in templates
        ]
    )


def classify_with_mixtures(training: Floats, targets: Ints, test: Floats) -> Floats:
    mixtures = Mixtures([np.vstack(training[targets == target]) for target in (0, 1)], 0)
    return -mixtures.compute_log_likelihoods(np.vstack(test)).reshape(len(test), -1, 2).sum(axis=1)


def run_experiments(train: Sequence[Clip], test: Sequence[Clip]) -> Tables:
    (training_features, training_targets), (test_features, test_targets) = (
        draw_clips(train, 0),
        draw_clips(test, 1),
    )
    pairs = list(combinations(range(len(CLASSES)), 2))
    classifiers: dict[str, tuple[Callable[..., Floats], Callable[..., Floats]]] = {
        "published DTW": (preprocess_as_published, classify_with_stored_templates),
        "linesift's DTW": (preprocess_as_linesift, classify_with_selected_templates),
        "mixtures": (preprocess_as_published, classify_with_mixtures),
    }
    rows = [[feature] for feature in FEATURES]
    for preprocess, classify in classifiers.values():
        for feature, row in zip(FEATURES, rows, strict=True):
            training = preprocess(feature, training_features[feature])
            clips = preprocess(feature, test_features[feature])
            accuracies = []
            for pair in pairs:
                training_mask = np.isin(training_targets, pair)
                test_mask = np.isin(test_targets, pair)
                binary_targets = (training_targets[training_mask] == pair[1]).astype(int)
                expected = test_targets[test_mask] == pair[1]
                predictions = classify(
                    training[training_mask], binary_targets, clips[test_mask]
                ).argmin(axis=1)
                accuracies.append(
                    (predictions[expected].mean() + 1 - predictions[~expected].mean()) / 2
                )
            row.append(format_percentages(accuracies))
    yield "features", format_table(["feature", *classifiers], rows)
    counts = [
        [name, *(str(np.sum(targets == i)) for targets in (training_targets, test_targets))]
        for i, name in enumerate(CLASSES)
    ]
    yield "clips", format_table(["clips", "training", "test"], counts)
