"""The tables of a net's layers."""

import numpy as np

from linesift_reference.methods.net_rounding import compute_row_scales
from linesift_reference.signals import Floats

from .schema import Struct, Table
from .tables import (
    TILE_COLUMNS,
    TILE_ROWS,
    build_table,
    require_bound,
    round_up,
    to_fixed,
    to_tiled,
)

VALUE_UNIT, SUM_UNIT = 2.0**-8, 2.0**-10  # LSB of a layer's inputs and of its outputs
MAX_INPUT_VALUE = 8 / VALUE_UNIT


def build_sigmoid_table() -> Table:
    return build_table("sigmoid", 1 / (1 + np.exp((255.5 - np.arange(512)) / 32)), 15)


def interleave_gates(rows: Floats) -> Floats:
    """Reorder GRU `rows` from gate-major to unit-major, so that a slice of units is contiguous."""
    return np.stack(np.split(rows, 3), axis=1).reshape(rows.shape)


def quantise_layer(name: str, weights: Floats, bias: Floats) -> Struct:
    """Quantise `weights` to 8 bits with one scale per row, in the layout of lsift_linear."""
    padding_row_count = -len(weights) % TILE_ROWS
    weights = np.pad(weights, ((0, padding_row_count), (0, 0)))
    bias = np.pad(bias, (0, padding_row_count))
    scales = compute_row_scales(np, weights.astype(float))
    scale_and_bias = np.column_stack(
        [
            to_fixed(f"{name} (row scale, max |weight| / 127)", scales, 18),
            to_fixed(f"{name}_bias", bias, 10),
        ]
    )
    weights_int8 = to_fixed(name, weights / scales[:, None], 0, "int32_t")
    require_bound(name, np.abs(weights_int8).sum(axis=1) * MAX_INPUT_VALUE * 257, 31)
    words = to_fixed(name, 256 * weights_int8[1::2] + weights_int8[::2])
    tile_rows = [
        part.reshape(len(weights) // TILE_ROWS, -1)
        for part in (to_tiled(words, TILE_ROWS // 2), scale_and_bias)
    ]
    description = f"{name}: per 4 rows, tiles of 8-bit weights, then Q18 scale, Q10 bias pairs"
    return {
        "weights": Table(np.hstack(tile_rows).ravel(), description),
        "row_count": len(weights),
        "column_count": round_up(weights.shape[1], TILE_COLUMNS),
    }


def compute_output_error_bound(weights: Floats) -> Floats:
    """Return, per row of `weights`, the maximum rounding error of its product with a GRU state."""
    scales = compute_row_scales(np, weights.astype(float))[:, None]
    weight_errors = np.abs(np.rint(weights / scales) * scales - weights)
    return (weight_errors + np.abs(weights) * VALUE_UNIT / 2).sum(axis=1) + 2 * SUM_UNIT
