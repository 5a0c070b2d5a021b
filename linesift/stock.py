"""Package data: the stock models and the demo call."""

import os
from functools import cache
from pathlib import Path

from linesift_reference.errors import require
from linesift_reference.model.model import Model, read_model

STOCK_MODELS = ("default", "small", "large", "gmm", "psigma", "dtw")
DEMO_CALL = Path(__file__).parent / "demo" / "call.wav"

type ModelLike = str | os.PathLike[str] | Model


def load_model(model: ModelLike = "default") -> Model:
    """Load `model` by stock name or from a path. A `Model` is returned unchanged."""
    if isinstance(model, Model):
        return model
    require(
        isinstance(model, str | os.PathLike),
        f"model must be a name, a path or a Model, not {type(model).__name__}",
    )
    if model in STOCK_MODELS:
        return _load_stock_model(model)
    require(
        os.path.exists(model),  # noqa: PTH110 (Path raises on invalid names)
        f"{model}: no such model file; the stock models are {', '.join(STOCK_MODELS)}",
    )
    return read_model(model)


@cache
def _load_stock_model(name: str) -> Model:
    return read_model(Path(__file__).parent / "models" / f"{name}.npz")
