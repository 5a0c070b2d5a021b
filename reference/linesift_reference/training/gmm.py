"""Trains one diagonal-covariance Gaussian mixture per class, by EM and then by MMI."""

import warnings
from collections.abc import Sequence
from copy import replace
from typing import Annotated

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from ..clips import Clip
from ..errors import require
from ..features.stream import FeatureStream, parse_feature_names
from ..model.frontend import FrontEnd
from ..model.labels import SILENCE
from ..model.limits import MAX_AVERAGE, MAX_GAUSSIANS
from ..model.model import Model
from ..model.parameters import Parameters
from ..options import Option, validate_options
from ..signals import FRAME, FRAME_RATE, RATE, Floats, to_frames
from ..simulation.channel import Channel
from ..simulation.excerpts import collect_trained_classes, draw_excerpts
from ..stages.analysis import analyse_clip
from ..stages.standardise import standardise_features
from .mmi import refine_mixtures
from .options import DISCRIMINATIVE, FEATURES, NORMALISE

FRONTEND = FrontEnd()
AVERAGE_LIMITS = (1 / FRAME_RATE, MAX_AVERAGE / FRAME_RATE)  # seconds
SECONDS_PER_CLASS = 2400.0
FRAME_STRIDE = 6  # adjacent frames overlap and are highly correlated
MIN_FRAMES_PER_GAUSSIAN = 10
VARIANCE_FLOOR = 0.02  # of standardised inputs; keeps the device's coefficients in 16 bits
MMI_WINDOW_COUNT = 36_000  # total over all classes
WINDOW_STRIDE = 20  # frames
FRAMES_PER_WINDOW = 5  # a subsample of the frames that the model averages


@validate_options
def fit(
    clips: Sequence[Clip],
    *,
    channel: Channel | None,
    seed: int,
    frontend: FrontEnd = FRONTEND,
    features: Annotated[Sequence[str], FEATURES] = ("mfcc", "delta"),
    gaussians: Annotated[int, Option("for each class", "N", limits=(1, MAX_GAUSSIANS))] = 8,
    average: Annotated[float, Option("of log-likelihoods", "SECONDS", limits=AVERAGE_LIMITS)] = 0.2,
    normalise: Annotated[bool, NORMALISE] = False,
    discriminative: Annotated[bool, DISCRIMINATIVE] = True,
) -> Model:
    """`normalise` subtracts a running mean, and `discriminative` enables MMI."""
    features = parse_feature_names(features)
    classes, rng = collect_trained_classes(clips), np.random.default_rng(seed)
    window_length = to_frames(average)
    class_frames, class_windows, excerpt_means = [], [], []
    for class_name in classes:
        excerpt_rows = []
        for excerpt in draw_excerpts(
            clips, class_name, seconds=SECONDS_PER_CLASS, length=4.0, channel=channel, rng=rng
        ):
            rows = FeatureStream(features, frontend).push(analyse_clip(excerpt.samples, frontend))
            rows = rows[: len(excerpt.active)][excerpt.active]
            excerpt_means.append(rows.mean(axis=0))
            excerpt_rows.append(rows - normalise * excerpt_means[-1])
        class_frames.append(subsample_frames(np.vstack(excerpt_rows)))
        require(
            len(class_frames[-1]) >= MIN_FRAMES_PER_GAUSSIAN * gaussians,
            f"class {class_name} has too little audio for gaussians={gaussians}: "
            "add audio, or reduce gaussians",
        )
        windows = np.vstack([_sample_windows(rows, window_length) for rows in excerpt_rows])
        class_windows.append(rng.permutation(windows)[: MMI_WINDOW_COUNT // len(classes)].copy())
    arrays = fit_mixtures(class_frames, gaussians, seed)
    parameters = Parameters(
        method="gmm",
        classes=(*classes, SILENCE),
        frontend=frontend,
        features=features,
        settings={"gaussians": gaussians, "average": window_length, "normalise": normalise},
        arrays=arrays,
    )
    if discriminative:
        inputs = [
            standardise_features(windows, arrays["input_mean"], arrays["input_scale"])
            for windows in class_windows
        ]
        arrays = {**arrays, **refine_mixtures(parameters, inputs, VARIANCE_FLOOR)}
    if normalise:  # the running mean then starts from the mean channel of the training set
        arrays["input_mean"] = np.mean(excerpt_means, axis=0)
    delay_frames = (window_length - 1) / 2 + frontend.delta_width * ("delta" in features)
    return Model(
        **vars(replace(parameters, arrays=arrays)),
        follow_noise_floor=True,
        delay=round(delay_frames / FRAME_RATE + FRAME / RATE / 2, 3),
    )


def subsample_frames(frames: Floats) -> Floats:
    """Subsample `frames` with a stride that grows with their count."""
    return frames[:: 1 + int(FRAME_STRIDE * len(frames) / (SECONDS_PER_CLASS * FRAME_RATE))].copy()


def _sample_windows(frames: Floats, window_length: int) -> Floats:
    """Return windows x frames x features: evenly spaced frames from each sliding window."""
    span_length = min(window_length, len(frames))
    offset_count = min(window_length, FRAMES_PER_WINDOW)
    offsets = np.linspace(0, span_length - 1, offset_count).round().astype(int)
    return frames[np.arange(0, len(frames) - span_length + 1, WINDOW_STRIDE)[:, None] + offsets]


def fit_mixtures(
    class_frames: Sequence[Floats], gaussian_count: int, seed: int
) -> dict[str, Floats]:
    """Fit a mixture to the frames of each class by EM, and return the arrays of a gmm model."""
    all_frames = np.vstack(class_frames)
    input_mean, input_scale = all_frames.mean(axis=0), np.maximum(all_frames.std(axis=0), 1e-3)
    mixtures = [
        GaussianMixture(
            gaussian_count,
            covariance_type="diag",
            reg_covar=VARIANCE_FLOOR,
            random_state=seed % 2**32,
        )
        for _ in class_frames
    ]
    with warnings.catch_warnings():  # a mixture that has not fully converged is still usable
        warnings.simplefilter("ignore", ConvergenceWarning)
        for mixture, frames in zip(mixtures, class_frames, strict=True):
            mixture.fit(standardise_features(frames, input_mean, input_scale))
    return {
        "input_mean": input_mean,
        "input_scale": input_scale,
        "weights": np.array([mixture.weights_ for mixture in mixtures]),
        "means": np.array([mixture.means_ for mixture in mixtures]),
        "variances": np.array([mixture.covariances_ for mixture in mixtures]),
    }
