"""The layer sizes of the stock nets, and the checks that span several options of `fit`."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from ...errors import OptionError, require, require_in_range
from ...methods.net import compute_layer_shapes
from ...model.frontend import FrontEnd
from ...model.limits import MAX_CLASSES
from ...model.model import Model
from ...simulation.codecs import check_codecs
from ...stages.inputs import count_inputs

BLOCKS = ("harmonics", "mel_shape", "band_snr", "mel_change", "levels")
SIZES = {
    "default": {"dense": 24, "units": 16, "context_dense": 48, "context_units": 48, "pooling": 4},
    "large": {"dense": 96, "units": 64, "context_dense": 128, "context_units": 128, "pooling": 4},
    "small": {"dense": 16, "units": 8, "context_dense": 32, "context_units": 32, "pooling": 8},
}


def check_options(
    classes: Sequence[str], *, start: Model | None, frontend: FrontEnd, **options: Any
) -> dict[str, Any]:
    """Validate the options of `fit` against each other, and return the layer sizes."""
    require(
        find_spec("jax") and find_spec("optax"),
        "training a net needs the net extra: pip install 'linesift[net]'",
    )
    if class_count := len({*classes, *(start.trained_classes if start else ())}):
        require_in_range("the number of classes besides silence", class_count, 2, MAX_CLASSES - 1)
    overrides = {name: options[name] for name in SIZES["default"] if options[name] is not None}
    if start:
        require(
            not overrides and not options["size"],
            "fine-tuning keeps the layer sizes of start; omit size and the layer options",
            OptionError,
        )
        require("replay" in start.arrays, "cannot fine-tune: array 'replay' is missing")
        return dict(start.settings)
    sizes = SIZES[options["size"] or "default"] | overrides
    compute_layer_shapes(count_inputs(BLOCKS, frontend), 2, sizes | {"voice": False})
    return sizes if sizes["context_units"] else sizes | {"context_dense": 0, "pooling": 0}


def parse_codec_names(codecs: str | Sequence[str]) -> list[str]:
    """Return the names in `codecs`, each of which must be available."""
    items = codecs.split(",") if isinstance(codecs, str) else codecs
    names = [name for text in items if (name := str(text).strip().lower()) not in ("", "none")]
    check_codecs(names)
    return names
