"""Feature extraction, one row per 10 ms frame. Row n's window ends at sample 80n + 79."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from linesift_reference.engine import BLOCK_HOP_COUNT
from linesift_reference.errors import require, require_in_range
from linesift_reference.features.clip import compute_centred_deltas
from linesift_reference.features.improved import compute_improved_mfcc
from linesift_reference.features.stream import (
    CEPSTRAL_FEATURES,
    NAMES,
    FeatureStream,
    get_feature_columns,
    parse_feature_names,
)
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.signals import HOP, Floats, Samples
from linesift_reference.stages.analysis import Analyser
from linesift_reference.stages.hops import HopBuffer

from .audio.headerless import HeaderlessFormat
from .audio.reader import Audio, FilePath, open_audio, wrap_samples
from .audio.samples import to_float32
from .common.keywords import convert_numpy_options
from .common.messages import prefix_errors
from .common.options import Option
from .stock import ModelLike, load_model

__all__ = ["NAMES", "columns", "extract"]

type FeatureNames = str | Iterable[str]
_DEFAULT_FRONT_END = FrontEnd()  # shared, so that its tables are computed once


@convert_numpy_options
def extract(
    audio: FilePath | Samples,
    names: Annotated[
        FeatureNames,
        Option(f"{', '.join(NAMES)} (default: %(default)s)", "A,B", flags=["--features"]),
    ] = "mfcc",
    *,
    rate: int | None = None,
    channel: Annotated[int | None, Option("of several, counted from 0", "N")] = None,
    mix: Annotated[bool, Option("join the channels")] = False,
    encoding: str | None = None,
    channels: int | None = None,
    model: Annotated[
        ModelLike | None,
        Option("take this model's front end", "NAME|PATH", flags=["-m", "--model"]),
    ] = None,
    **frontend: Any,
) -> NDArray[np.float32]:
    """Return the features in `names` as frames x columns. `audio` is a path, or samples at `rate`.

    Multichannel audio needs a `channel` index or `mix`. The front end is the default one, or that
    of `model`; other keywords override its settings, as in `bands=40`.
    """
    names, settings = parse_feature_names(names), _resolve_front_end(model, frontend)
    if not isinstance(audio, str | os.PathLike):
        return _compute_features(wrap_samples(audio, rate, mix=mix), names, settings, channel)
    with open_audio(audio, HeaderlessFormat(encoding, rate, channels), mix=mix) as reader:
        return _compute_features(reader, names, settings, channel)


@convert_numpy_options
def columns(
    names: FeatureNames = "mfcc", *, model: ModelLike | None = None, **frontend: Any
) -> list[str]:
    """Return the name of each column of `extract`'s result."""
    settings = _resolve_front_end(model, frontend)
    return [
        name if indices == range(1) else f"{name}_{index}"
        for name in parse_feature_names(names)
        for indices in [get_feature_columns(name, settings, level=True)]
        for index in indices
    ]


def _resolve_front_end(model: ModelLike | None, overrides: dict[str, Any]) -> FrontEnd:
    setting_names = [field.name for field in fields(FrontEnd)]
    for name in overrides:
        require(
            name in setting_names,
            f"the front end has no setting {name}; use {', '.join(setting_names)}",
        )
    base = _DEFAULT_FRONT_END if model is None else load_model(model).frontend
    return replace(base, **overrides) if overrides else base


def _compute_features(
    audio: Audio, names: tuple[str, ...], frontend: FrontEnd, channel: int | None
) -> NDArray[np.float32]:
    with prefix_errors(audio.name):
        require(
            channel is not None or audio.channel_count == 1,
            f"has {audio.channel_count} channels; specify channel or mix",
        )
        require_in_range("channel", channel or 0, 0, audio.channel_count - 1)
    # Deltas and improved MFCC are non-causal: their columns store MFCCs until the second pass.
    stream = FeatureStream(
        ["mfcc" if name in CEPSTRAL_FEATURES else name for name in names], frontend, level=True
    )
    analyser = Analyser(frontend)
    column_counts = [len(get_feature_columns(name, frontend, level=True)) for name in names]
    hops = _iterate_hops(audio, channel or 0)
    blocks = [stream.push(analyser.push(block)).astype("f", copy=False) for block in hops]
    if not blocks:
        return np.zeros((0, sum(column_counts)), np.float32)
    rows = np.concatenate(blocks)
    blocks.clear()
    for name, feature_columns in zip(
        names, np.hsplit(rows, np.cumsum(column_counts[:-1], dtype=int)), strict=True
    ):
        for column in feature_columns.T:
            if name == "delta":
                column[:] = compute_centred_deltas(column.astype(float), frontend.delta_width)
            elif name == "improved_mfcc":
                column[:] = compute_improved_mfcc(column[:, None].astype(float))[:, 0]
    return rows


def _iterate_hops(audio: Audio, channel: int) -> Iterator[Floats]:
    buffer = HopBuffer(hold=False)
    for block in audio.read_blocks():
        for start in range(0, len(block), BLOCK_HOP_COUNT * HOP):
            # float32 matches the result's precision, and is faster than float64.
            samples = to_float32(block[start : start + BLOCK_HOP_COUNT * HOP, channel])
            if len(hops := buffer.push(samples)):
                yield hops
