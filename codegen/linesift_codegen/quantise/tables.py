"""Result types of the quantisers, and helpers for fixed-point conversion."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linesift_reference.errors import LinesiftError, require
from linesift_reference.signals import Floats, Ints

from .schema import Struct, Table

TILE_ROWS, TILE_COLUMNS = 4, 8
LN2 = float(np.log(2))  # the runtime's logarithms are to base 2
LOG_UNIT = LN2 / 1024  # nats per LSB of a Q10 log2


class FixedPointUnsupportedError(LinesiftError):
    """The model is valid, but uses a feature or setting that only the float engine supports."""


class Probe(NamedTuple):
    """Layout of one stage in the trace, and its error bounds against the float reference."""

    stage: str
    width: int
    unit: float = 1.0  # reference value = trace value x unit + offset
    offset: float = 0.0
    max_error: float = 0.0
    max_rms_error: float = 0.0
    # Maps frame energy to the stage's precision floor. Both the fixed-point and the float values
    # are clamped to that floor before comparison.
    precision_floor: Callable[[Floats], Floats | float] | None = None
    hops_per_step: int = 1  # values are compared only on the last hop of each step
    parent_stage: str = ""  # name of the float stage, if it is split over several probes
    # Maps all values of parent_stage to a mask of this probe's values that are compared.
    comparison_mask: Callable[[Floats], NDArray[np.bool_]] | None = None


class MethodTables(NamedTuple):
    fields: Struct  # of lsift_<method>_tables_t
    capacities: Mapping[str, int]  # LSIFT_MAX_<name>
    probes: list[Probe]  # in the order of the method's trace
    logit_error: float = 0.0  # maximum rounding error after the last probe, in nats
    needs_mfcc: bool = True  # if False, it reads only the level and the spectra of even hops
    unused_parts: Collection[str] = ()  # the method's PARTS that this model does not use


def to_fixed(name: str, values: ArrayLike, fraction_bits: int = 0, ctype: str = "int16_t") -> Ints:
    """Round `values` to Q(fraction_bits). Raise LinesiftError for `name` if `ctype` overflows."""
    real_values = np.asarray(values, float)
    integers, limits = np.rint(real_values * 2.0**fraction_bits), np.iinfo(ctype.removesuffix("_t"))
    out_of_range = ~((integers >= limits.min) & (integers <= limits.max))
    if out_of_range.any():
        raise LinesiftError(
            f"{name} does not fit fixed point: {real_values[out_of_range].flat[0]:.6g} is outside "
            f"{limits.min / 2.0**fraction_bits:.6g} to {limits.max / 2.0**fraction_bits:.6g} "
            f"(Q{fraction_bits} in {ctype})"
        )
    return integers.astype(ctype.removesuffix("_t"))


def build_table(
    name: str, values: ArrayLike, fraction_bits: int = 0, ctype: str = "int16_t"
) -> Table:
    return Table(to_fixed(name, values, fraction_bits, ctype).ravel(), f"{name}, Q{fraction_bits}")


def require_bound(name: str, bound: ArrayLike, bit_count: int) -> None:
    """Raise LinesiftError for `name` unless the worst-case sum `bound` is below 2^bit_count."""
    max_sum = np.asarray(bound).max()
    require(
        max_sum < 2.0**bit_count,
        f"{name} does not fit fixed point: a sum could reach {max_sum:.3g}, "
        f"and must be below 2^{bit_count}",
    )


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def to_tiled(matrix: Ints, tile_row_count: int = TILE_ROWS) -> Ints:
    """Zero-pad `matrix` and flatten it to the layout of lsift_matvec: tiles in row-major order."""
    row_count, column_count = matrix.shape
    matrix = np.pad(matrix, ((0, -row_count % tile_row_count), (0, -column_count % TILE_COLUMNS)))
    tiles = matrix.reshape(len(matrix) // tile_row_count, tile_row_count, -1, TILE_COLUMNS)
    return tiles.transpose(0, 2, 1, 3).ravel()
