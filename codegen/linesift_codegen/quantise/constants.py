"""Model-independent tables."""

import numpy as np
from numpy.typing import NDArray

from .schema import Table
from .tables import build_table, to_fixed


def build_constant_tables() -> dict[str, Table]:
    indices = np.arange(128)
    turns = np.outer([1, 2, 3], np.arange(32)) / 128
    return {
        "lsift_twiddles": _quantise_twiddles("FFT twiddle factors", np.exp(-2j * np.pi * turns)),
        "lsift_split_twiddles": _quantise_twiddles(
            "real-FFT split twiddle factors", -1j * np.exp(-2j * np.pi * np.arange(1, 65) / 256)
        ),
        "lsift_log2_table": build_table("logarithms", np.log2(128.5 + indices) + 24, 10),
        "lsift_exp2_table": build_table(
            "powers of two", 2.0 ** (-indices[:64] / 64), 15, "uint16_t"
        ),
    }


def _quantise_twiddles(name: str, values: NDArray[np.complex128]) -> Table:
    # Even Q15 values make cores with a doubling multiply bit-exact with all other cores.
    values_q14 = to_fixed(name, values.ravel().view(float), 14).clip(-16383, 16383)
    return Table(values_q14 * 2, f"{name}, Q15, real and imaginary")
