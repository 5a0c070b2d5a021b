"""Streaming extraction of named features, concatenated by column."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..errors import OptionError, require
from ..model.frontend import FrontEnd
from ..signals import Floats, to_frames
from ..stages.analysis import Analysis
from ..stages.deltas import Deltas
from ..stages.tap import Tap, pass_through

CEPSTRAL_FEATURES = ("mfcc", "delta", "improved_mfcc")
NON_CEPSTRAL_COLUMNS = {
    "plp": range(17),
    "rasta_plp": range(13),
    "lpc": range(1, 11),
    "lsf": range(1, 11),
    **dict.fromkeys(("zcr", "flux", "centroid", "rolloff", "low_energy"), range(1)),
}
NAMES = (*CEPSTRAL_FEATURES, *NON_CEPSTRAL_COLUMNS)
IMPROVED_MFCC_FRAME_COUNT = to_frames(2.5)  # trailing window of the streaming improved MFCC

type Extractor = Callable[[Analysis, Tap], Floats]


def parse_feature_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """Normalise and validate `names`: an iterable or a comma-separated string, in any case."""
    raw_names = names.split(",") if isinstance(names, str) else names
    canonical_names = tuple(
        filter(None, (str(name).strip().lower().replace("-", "_") for name in raw_names))
    )
    _validate_names(canonical_names)
    return canonical_names


def _validate_names(names: Sequence[str]) -> None:
    choices = ", ".join(NAMES)
    require(names, f"features is empty; use one or more of {choices}")
    for name in names:
        require(name in NAMES, f"unknown feature {name!r}; use {choices}", OptionError)
        require(names.count(name) == 1, f"duplicate feature {name!r}", OptionError)


def get_feature_columns(name: str, frontend: FrontEnd, *, level: bool = False) -> range:
    """Return the coefficient indices of feature `name`. `level` is as in `FeatureStream`."""
    if name not in CEPSTRAL_FEATURES:
        return NON_CEPSTRAL_COLUMNS[name]
    return range(0 if frontend.c0 and (level or name == "delta") else 1, frontend.cepstra + 1)


def count_feature_columns(names: Sequence[str], frontend: FrontEnd, *, level: bool = False) -> int:
    _validate_names(names)
    return sum(len(get_feature_columns(name, frontend, level=level)) for name in names)


class FeatureStream:
    """Unless `level` is true, c0 and the gain of `plp` are omitted, so that a model cannot
    classify by signal level. `delta` includes c0, whose slope is level-invariant."""

    def __init__(self, names: Sequence[str], frontend: FrontEnd, *, level: bool = False) -> None:
        self._extractors = [_create_extractor(name, frontend, level) for name in names]

    def push(self, analysis: Analysis, tap: Tap = pass_through) -> Floats:
        return np.column_stack([extractor(analysis, tap) for extractor in self._extractors])


def _create_extractor(name: str, frontend: FrontEnd, includes_level: bool) -> Extractor:
    first_column = int(frontend.c0 and not includes_level)
    if name == "mfcc":
        return lambda analysis, _: analysis.mfcc[:, first_column:]
    if name == "delta":
        deltas = Deltas(frontend.delta_width)
        return lambda analysis, tap: tap("deltas", deltas.push(analysis.mfcc))

    from . import classical, improved, lpc, plp  # deferred: stock models do not need them

    improved_mfcc, rasta_plp = improved.ImprovedMfcc(IMPROVED_MFCC_FRAME_COUNT), plp.RastaPlp()
    flux, low_energy = classical.SpectralFlux(), classical.LowEnergyRatio()
    extractors: dict[str, Extractor] = {
        "improved_mfcc": lambda analysis, _: improved_mfcc.push(analysis.mfcc[:, first_column:]),
        "plp": lambda analysis, _: plp.compute_plp(analysis.power, gain=includes_level),
        "rasta_plp": lambda analysis, _: rasta_plp.push(analysis.power),
        "lpc": lambda analysis, _: lpc.compute_lpc(analysis.frames, frontend.taper)[:, 1:],
        "lsf": lambda analysis, _: lpc.compute_lsf(
            lpc.compute_lpc(analysis.frames, frontend.taper)
        ),
        "zcr": lambda analysis, _: classical.compute_zero_crossing_rate(analysis.frames),
        "flux": lambda analysis, _: flux.push(analysis.power),
        "centroid": lambda analysis, _: classical.compute_centroid(analysis.power),
        "rolloff": lambda analysis, _: classical.compute_rolloff(analysis.power),
        "low_energy": lambda analysis, _: low_energy.push(analysis.frames),
    }
    return extractors[name]
