"""The tables of the standardise stage."""

import numpy as np

from linesift_reference.errors import require
from linesift_reference.signals import Floats
from linesift_reference.stages.standardise import INPUT_LIMIT

from .schema import Struct, Table
from .tables import Probe, build_table, require_bound

INPUT_UNIT = 2.0**-12


def quantise_standardise(
    mean: Floats, scale: Floats, units: Floats, tile_size: int = 1
) -> tuple[Struct, Probe]:
    """`units` is the real value of one LSB of each feature. The tables are zero-padded to a
    multiple of tile_size."""
    gains, means_in_lsb = units / scale / INPUT_UNIT, mean / units
    max_scale = min(32767 / gains.max(), 2.0**29 / (np.abs(means_in_lsb * gains).max() + 1))
    shift = int(np.clip(np.log2(max_scale), 0, 24))
    scales = build_table("input_scale (reciprocal)", gains, shift)
    offsets = build_table("input_mean", 2.0**shift / 2 - means_in_lsb * scales.values, 0, "int32_t")
    require_bound("input_mean", np.abs(offsets.values.astype(float)), 30)
    scale_error = np.abs(scales.values / (gains * 2.0**shift) - 1).max()
    require(
        scale_error < 0.01,
        f"input_scale does not fit fixed point: its range, {scale.min():.3g} to {scale.max():.3g}, "
        f"gives a relative rounding error of {scale_error:.3g} (must be below 0.01)",
    )

    max_error = 3 * INPUT_UNIT + 2 * INPUT_LIMIT * scale_error
    scales, offsets = (
        Table(np.pad(values, (0, -len(gains) % tile_size)), description)
        for values, description in (scales, offsets)
    )
    fields: Struct = {
        "scales": scales,
        "offsets": offsets,
        "shift": shift,
        "feature_count": len(gains),
    }
    return fields, Probe(
        "inputs", len(gains), INPUT_UNIT, max_error=max_error, max_rms_error=max_error / 2
    )
