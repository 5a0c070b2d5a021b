"""The tables of a net's input blocks, and of the harmonic features that two of them use."""

import numpy as np

from linesift_reference.model.frontend import FrontEnd
from linesift_reference.model.model import Model
from linesift_reference.signals import Floats
from linesift_reference.stages.harmonics import BAND_EDGES, LAGS
from linesift_reference.stages.inputs import BLOCKS, get_hops_per_step

from .schema import Pointers, Struct
from .tables import LOG_UNIT, Probe, build_table

HARMONIC_BLOCKS = {"harmonics", "mean_harmonics"}
MIN_PEAK_ENERGY = -1.5  # nats: below this, a band's peaks may be the FFT's rounding noise


def get_block_part(name: str) -> str:
    """Return the <part> of LSIFT_USES_<part> that enables block `name` in lsift_inputs.c."""
    return f"{name}_block"


def get_block_symbol(name: str) -> str:
    return f"lsift_{get_block_part(name)}"


def reads_harmonics(model: Model) -> bool:
    return not HARMONIC_BLOCKS.isdisjoint(model.features)


def get_input_units(model: Model) -> Floats:
    """Return the real value of one LSB of each fixed-point input."""
    return np.repeat([BLOCKS[name].unit for name in model.features], _get_block_widths(model))


def quantise_inputs(model: Model) -> tuple[Struct, list[Probe]]:
    hops_per_step, widths = get_hops_per_step(model.features), _get_block_widths(model)
    fields: Struct = {
        "blocks": Pointers("lsift_input_block_t", tuple(map(get_block_symbol, model.features))),
        "offsets": build_table(
            "index of each input block's first value", np.cumsum([0, *widths[:-1]])
        ),
        "block_count": len(widths),
        "hops_per_step": hops_per_step,
        "uses_harmonics": int(reads_harmonics(model)),
    }
    probes = _build_harmonic_probes(model.frontend) if reads_harmonics(model) else []
    for name, width in zip(model.features, widths, strict=True):
        block = BLOCKS[name]
        probes.append(
            Probe(
                name,
                width,
                block.unit,
                max_error=block.max_error,
                max_rms_error=block.max_rms_error,
                hops_per_step=hops_per_step,
            )
        )
    return fields, probes


def _get_block_widths(model: Model) -> list[int]:
    return [BLOCKS[name].count_columns(model.frontend) for name in model.features]


def _build_harmonic_probes(frontend: FrontEnd) -> list[Probe]:
    band_count = len(BAND_EDGES) - 1
    bounds = {
        "peak_energy": (1.5, 0.1),
        **{f"peak_change_{lag}": (1.0, 0.12) for lag in LAGS},
        "glide": (0.3, 0.03),
    }
    # A window that tapers to zero has too little leakage to mask FFT spurs near a pure tone.
    bound_factors = (1, 1) if frontend.taper.min() > 0.05 else (2, 3)
    return [
        Probe(
            name,
            band_count,
            LOG_UNIT,
            max_error=max_error * bound_factors[0],
            max_rms_error=max_rms_error * bound_factors[1],
            parent_stage="harmonic_structure",
            comparison_mask=lambda features: features[:, :band_count] > MIN_PEAK_ENERGY,
        )
        for name, (max_error, max_rms_error) in bounds.items()
    ]
