"""The tables of the deltas stage."""

from linesift_reference.model.frontend import FrontEnd
from linesift_reference.stages.deltas import DELTA_LIMIT

from .schema import Struct
from .tables import Probe, to_fixed

DELTA_UNIT = 2.0**-11


def quantise_deltas(frontend: FrontEnd) -> tuple[Struct, Probe]:
    half_width = frontend.delta_width
    divisor = 2 * sum(offset**2 for offset in range(half_width + 1))
    shift = max(0, 6 - divisor.bit_length())
    scale = int(to_fixed("delta_width", 1 / divisor, 19 - shift))
    max_error = 1.01 * DELTA_UNIT + DELTA_LIMIT * 0.5 / scale
    probe = Probe(
        "deltas",
        frontend.coefficient_count,
        DELTA_UNIT,
        max_error=max_error,
        max_rms_error=max_error / 4 + DELTA_UNIT,
    )
    return {"half_width": half_width, "shift": shift, "scale": scale}, probe
