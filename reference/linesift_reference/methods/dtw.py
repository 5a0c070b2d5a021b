"""Nearest-template classification of a sliding clip under dynamic time warping (DTW).

A step is the mean of 8 frames. Settings: `steps` per clip; `templates` per class; `band`, the
Sakoe-Chiba radius in steps; `normalise`, which subtracts the clip mean; and `sharpness`, the
factor from log distances to logits.
"""

from collections.abc import Sequence

import numpy as np

from ..errors import require, require_boolean, require_in_range
from ..features.improved import compute_improved_mfcc
from ..features.stream import FeatureStream, count_feature_columns, get_feature_columns
from ..model.frontend import FrontEnd
from ..model.limits import MAX_DTW_BAND, MAX_DTW_STEPS, MAX_TEMPLATES
from ..model.parameters import Parameters
from ..signals import Floats, Ints
from ..stages.analysis import Analysis
from ..stages.history import History
from ..stages.tap import Tap

FRAMES_PER_STEP = 8
MIN_STEPS = 12
VALUE_LIMIT = 64.0  # Q6 in 13 bits on the device
DISTANCE_FLOOR = 8.0  # added to every distance to mask fixed-point rounding error
MAX_SHARPNESS = 64.0
MAX_SCALE = 1e7
PAIRS_PER_CHUNK = 1 << 15  # (clip, template) pairs: keeps the cost rows in cache


def check_model(model: Parameters) -> None:
    settings, class_count = model.settings, len(model.trained_classes)
    require_in_range("steps", settings["steps"], MIN_STEPS, MAX_DTW_STEPS)
    require_in_range("templates", settings["templates"], 1, MAX_TEMPLATES // class_count)
    require_in_range("band", settings["band"], 0, MAX_DTW_BAND)
    require_in_range("sharpness", settings["sharpness"], 0.1, MAX_SHARPNESS)
    require_boolean("normalise", settings["normalise"])
    column_count = count_feature_columns(
        model.features, model.frontend, level=settings["normalise"]
    )
    model.require_shapes(
        scales=(column_count,),
        templates=(class_count, settings["templates"], settings["steps"], column_count),
    )
    for name, limit in (("scales", MAX_SCALE), ("templates", VALUE_LIMIT)):
        magnitude = float(np.abs(model.arrays[name]).max())
        require(magnitude <= limit, f"{name} has magnitude {magnitude:g}; the maximum is {limit:g}")


def compute_clip_period(step_count: int) -> int:
    """Return the frames between clips. The device needs one setup hop, then one hop per step."""
    return (step_count // FRAMES_PER_STEP + 1) * FRAMES_PER_STEP


def compute_dtw_distances(clips: Floats, templates: Floats, band: int) -> Floats:
    """Return clips x templates of minimum summed squared distances over paths within `band`.

    `clips` and `templates` have the shape count x steps x coefficients, with equal step counts.
    """
    chunk_size = max(1, PAIRS_PER_CHUNK // len(templates))
    if len(clips) > chunk_size:
        chunks = np.split(clips, range(chunk_size, len(clips), chunk_size))
        return np.vstack([compute_dtw_distances(chunk, templates, band) for chunk in chunks])
    # |x - t|^2 = (x, |x|^2, 1) . (-2t, 1, |t|^2), so one product gives a row of local costs.
    rows = np.dstack([clips, np.square(clips).sum(2), np.ones_like(clips[..., 0])])
    columns = np.dstack(
        [-2 * templates, np.ones_like(templates[..., 0]), np.square(templates).sum(2)]
    )
    columns = np.ascontiguousarray(columns.transpose(1, 2, 0))
    step_count = len(columns)
    # In row i, costs[k] is column i + k - band - 1. The first and last entries stay infinite.
    costs = np.full((2 * band + 3, len(clips), len(templates)), np.inf, rows.dtype)
    costs[band + 1] = 0
    for step in range(step_count):
        first_column = max(step - band, 0)
        local_costs = rows[:, step] @ columns[first_column : step + band + 1]
        for index, local_cost in enumerate(local_costs, first_column - step + band + 1):
            cost = costs[index]
            np.minimum(cost, costs[index + 1], out=cost)
            np.minimum(cost, costs[index - 1], out=cost)
            cost += local_cost
    return np.maximum(costs[band + 1], 0)


def compute_log_distances(clips: Floats, templates: Floats, band: int) -> Floats:
    return np.log(compute_dtw_distances(clips, templates, band) + DISTANCE_FLOOR)


class ClipExtractor:
    """Converts feature frames to normalised clips, for both training and inference."""

    def __init__(self, features: Sequence[str], frontend: FrontEnd, normalise: bool) -> None:
        base_features = ["mfcc" if name == "improved_mfcc" else name for name in features]
        self.feature_stream = FeatureStream(base_features, frontend, level=normalise)
        self.column_features = np.array(  # feature name of each column
            [
                name
                for name in features
                for _ in get_feature_columns(name, frontend, level=normalise)
            ]
        )
        self._normalise = normalise

    @staticmethod
    def extract_clips(
        frames: Floats, end_indices: Ints, available_counts: Ints, step_count: int
    ) -> Floats:
        """Return the mean-pooled clips that end before `end_indices`.

        If `available_counts` frames do not fill a clip, they are repeated cyclically.
        """
        usable_counts = available_counts[:, None] // FRAMES_PER_STEP * FRAMES_PER_STEP
        lags = np.arange(step_count * FRAMES_PER_STEP)[::-1] % usable_counts
        clip_frames = frames[end_indices[:, None] - 1 - lags]
        return clip_frames.reshape(len(end_indices), step_count, FRAMES_PER_STEP, -1).mean(axis=2)

    def normalise_clips(self, clips: Floats, scales: Floats) -> Floats:
        clips = (clips - self._normalise * clips.mean(axis=1, keepdims=True)) * scales
        is_improved = self.column_features == "improved_mfcc"
        clips = np.where(is_improved, compute_improved_mfcc(clips), clips)
        return np.clip(clips, -VALUE_LIMIT, VALUE_LIMIT)


class Scorer:
    def __init__(self, model: Parameters) -> None:
        self._model, self._step_count = model, model.settings["steps"]
        self._extractor = ClipExtractor(model.features, model.frontend, model.settings["normalise"])
        self._templates = np.vstack(list(model.arrays["templates"].astype(float)))
        self._history = History(self._step_count * (FRAMES_PER_STEP + 1))
        self._frame_count = 0
        self._distances = np.zeros((1, len(self._templates)))  # all equal before the first clip

    def push(self, analysis: Analysis, tap: Tap) -> Floats:
        settings, step_count = self._model.settings, self._step_count
        frame_count = len(analysis.mfcc)
        frames = self._history.extend(self._extractor.feature_stream.push(analysis, tap))
        # As on the device, the result of a clip is available `step_count` hops after its end.
        clip_ends = self._frame_count + np.arange(frame_count) - step_count
        has_result = (clip_ends > 0) & (clip_ends % compute_clip_period(step_count) == 0)
        self._frame_count += frame_count
        if has_result.any():
            end_indices = np.flatnonzero(has_result) + step_count * FRAMES_PER_STEP
            clips = self._extractor.extract_clips(
                frames, end_indices, clip_ends[has_result], step_count
            )
            clips = self._extractor.normalise_clips(clips, self._model.arrays["scales"])
            new_distances = compute_log_distances(clips, self._templates, settings["band"])
            self._distances = np.vstack([self._distances, new_distances])
        distances = tap("distances", self._distances[has_result.cumsum()])
        self._distances = self._distances[-1:]
        min_distances = distances.reshape(frame_count, -1, settings["templates"]).min(axis=2)
        return -settings["sharpness"] * min_distances
