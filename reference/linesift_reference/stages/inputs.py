"""The input blocks available to a net. A model lists its blocks by name in `features`.

A block computes one row per net step from the frames of that step. Blocks with two hops per step
use the spectrum of the first hop only, and no cepstra.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import OptionError, require
from ..model.frontend import FrontEnd
from ..signals import Floats
from .analysis import Analysis
from .harmonics import HARMONIC_FEATURE_COUNT, Harmonics
from .history import History, MeanRemoval, RunningMinimum
from .level import MIN_LEVEL_DBOV
from .steps import Downsampler
from .tap import Tap, pass_through

LOW_CEPSTRUM_COUNT = 7  # higher coefficients depend more on the speaker than on the class
CEPSTRAL_MEAN_STEP_COUNT, MEL_MEAN_STEP_COUNT = 16, 32  # running mean time constants: 0.64 s
MEL_BANDS_PER_WIDE_BAND = 3
TRACKER_WINDOW_STEP_COUNT, TRACKER_WINDOW_COUNT = 20, 4  # floor and peak trackers span 1.6 to 2 s
CEPSTRAL_CHANGE_LIMIT, MEL_CHANGE_LIMIT = 16.0, 8 * np.log(2)  # keep the device's flux in 32 bits
FLUX_FLOOR = 2.0**-4  # masks fixed-point rounding error

LOG2_Q10 = float(np.log(2)) / 1024  # one LSB of a Q10 log2 value, in nats
DECIBELS_Q10 = 10 * float(np.log10(2)) / 1024  # the same, in dB


class StepWindows:
    """The front-end outputs of each net step that ends in the current block of audio."""

    def __init__(self, hops_per_step: int) -> None:
        self.downsampler = Downsampler(hops_per_step, hops_per_step - 1)
        self._hops_per_step = hops_per_step
        self._histories: dict[str, History] = {}
        self._harmonics, self._spectrum_downsampler = Harmonics(), Downsampler(2, 0)

    def push(self, analysis: Analysis, tap: Tap) -> None:
        self._analysis, self._tap = analysis, tap
        self._end_indices = self.downsampler.select_rows(np.arange(len(analysis.level)))
        self._cache: dict[str, Floats] = {}

    def __getitem__(self, stage: str) -> Floats:
        """Return steps x (1 + hops per step) x values of `stage`; frame 0 precedes the step."""
        if stage not in self._cache:
            is_harmonics = stage == "harmonics"
            rows = self._compute_harmonics() if is_harmonics else getattr(self._analysis, stage)
            rows = self._histories.setdefault(stage, History(self._hops_per_step)).extend(rows)
            offsets = np.arange(1 + self._hops_per_step)
            self._cache[stage] = rows[self._end_indices[:, None] + offsets]
        return self._cache[stage]

    def _compute_harmonics(self) -> Floats:
        frames, power = self._analysis.frames, self._analysis.power
        even_indices = self._spectrum_downsampler.select_rows(np.arange(len(power)))
        features = self._harmonics.push(frames[even_indices], power[even_indices])
        features = self._spectrum_downsampler.hold_results("harmonics", features)
        return self._tap("harmonic_structure", features)


type Reader = Callable[[StepWindows], Floats]


def _create_cepstral_shape_reader(frontend: FrontEnd) -> Reader:
    """The low-order cepstra minus their running mean."""
    mean_removal = MeanRemoval(CEPSTRAL_MEAN_STEP_COUNT)
    return lambda steps: mean_removal.push(steps["mfcc"][:, 1:, :LOW_CEPSTRUM_COUNT].mean(axis=1))


def _create_cepstral_change_reader(frontend: FrontEnd) -> Reader:
    """The low-order cepstra of the last 20 ms minus those of the preceding 20 ms."""
    return lambda steps: [0, -0.5, -0.5, 0.5, 0.5] @ steps["mfcc"][..., :LOW_CEPSTRUM_COUNT]


def _create_cepstral_flux_reader(frontend: FrontEnd) -> Reader:
    """The log of the summed squared frame differences of the cepstra, excluding c0."""

    def compute_flux(steps: StepWindows) -> Floats:
        differences = np.diff(steps["mfcc"][..., int(frontend.c0) :], axis=1)
        squares = np.square(differences.clip(-CEPSTRAL_CHANGE_LIMIT, CEPSTRAL_CHANGE_LIMIT))
        return np.log(squares.sum(axis=(1, 2)) + FLUX_FLOOR)[:, None]

    return compute_flux


def _create_mean_harmonics_reader(frontend: FrontEnd) -> Reader:
    """The mean harmonic features of the two spectra in a step."""
    return lambda steps: steps["harmonics"][:, 1::2].mean(axis=1)


def _create_harmonics_reader(frontend: FrontEnd) -> Reader:
    return lambda steps: steps["harmonics"][:, 1]


def _create_mel_shape_reader(frontend: FrontEnd) -> Reader:
    """The log mel bands minus their running mean."""
    mean_removal = MeanRemoval(MEL_MEAN_STEP_COUNT)
    return lambda steps: mean_removal.push(steps["log_mel"][:, 1])


def _pool_bands(mel_bands: Floats) -> Floats:
    """Average each MEL_BANDS_PER_WIDE_BAND adjacent `mel_bands` into one wide band."""
    wide_band_count = mel_bands.shape[1] // MEL_BANDS_PER_WIDE_BAND
    mel_bands = mel_bands[:, : wide_band_count * MEL_BANDS_PER_WIDE_BAND]
    return mel_bands.reshape(-1, wide_band_count, MEL_BANDS_PER_WIDE_BAND).mean(axis=2)


def _create_band_snr_reader(frontend: FrontEnd) -> Reader:
    """The log power of each wide band relative to its noise floor."""
    floor_tracker = RunningMinimum(TRACKER_WINDOW_STEP_COUNT, TRACKER_WINDOW_COUNT)

    def compute_snr(steps: StepWindows) -> Floats:
        wide_bands = _pool_bands(steps["log_mel"][:, 1])
        return wide_bands - floor_tracker.push(wide_bands)

    return compute_snr


def _create_mel_change_reader(frontend: FrontEnd) -> Reader:
    """The difference of each wide band from the previous step, then the log spectral flux.
    The initial state has every band at `frontend.floor`."""
    history = History(1)

    def compute_changes(steps: StepWindows) -> Floats:
        log_mel = history.extend(steps["log_mel"][:, 1] - np.log(frontend.floor))
        differences = np.diff(log_mel, axis=0).clip(-MEL_CHANGE_LIMIT, MEL_CHANGE_LIMIT)
        log_flux = np.log(np.square(differences).sum(axis=1) + FLUX_FLOOR)
        return np.column_stack([_pool_bands(differences), log_flux])

    return compute_changes


def _create_levels_reader(frontend: FrontEnd) -> Reader:
    """The level difference of each hop; then the last level relative to the noise floor, to the
    recent peak and to MIN_LEVEL_DBOV. All are in dB. The initial level is MIN_LEVEL_DBOV."""
    history, tracker = History(1), RunningMinimum(TRACKER_WINDOW_STEP_COUNT, TRACKER_WINDOW_COUNT)

    def compute_level_features(steps: StepWindows) -> Floats:
        levels_db = steps["level"][:, 1:] - MIN_LEVEL_DBOV
        rises_db = np.diff(history.extend(levels_db.ravel())).reshape(-1, 2)
        floor_db, negated_peak_db = tracker.push(levels_db.mean(axis=1, keepdims=True) * [1, -1]).T
        last_db = levels_db[:, 1]
        return np.column_stack([rises_db, last_db - floor_db, last_db + negated_peak_db, last_db])

    return compute_level_features


class InputBlock(NamedTuple):
    create_reader: Callable[[FrontEnd], Reader]
    hops_per_step: int
    count_columns: Callable[[FrontEnd], int]
    unit: float  # value of one LSB of the device's int16
    max_error: float  # bound on the device's absolute error, given identical input frames
    max_rms_error: float


def _count_low_cepstra(frontend: FrontEnd) -> int:
    return min(frontend.coefficient_count, LOW_CEPSTRUM_COUNT)


def _count_wide_bands(frontend: FrontEnd) -> int:
    return frontend.bands // MEL_BANDS_PER_WIDE_BAND


BLOCKS = {
    "harmonics": InputBlock(
        _create_harmonics_reader, 2, lambda _: HARMONIC_FEATURE_COUNT, LOG2_Q10, 0.001, 0.001
    ),
    "mel_shape": InputBlock(
        _create_mel_shape_reader, 2, lambda frontend: frontend.bands, 2 * LOG2_Q10, 0.005, 0.002
    ),
    "band_snr": InputBlock(
        _create_band_snr_reader, 2, _count_wide_bands, 8 / 3 * LOG2_Q10, 0.005, 0.002
    ),
    "mel_change": InputBlock(
        _create_mel_change_reader,
        2,
        lambda frontend: _count_wide_bands(frontend) + 1,
        2 / 3 * LOG2_Q10,
        0.01,
        0.003,
    ),
    "levels": InputBlock(_create_levels_reader, 2, lambda _: 5, DECIBELS_Q10, 0.01, 0.005),
    "cepstral_shape": InputBlock(
        _create_cepstral_shape_reader, 4, _count_low_cepstra, 2.0**-8, 0.005, 0.002
    ),
    "cepstral_change": InputBlock(
        _create_cepstral_change_reader, 4, _count_low_cepstra, 2.0**-8, 0.005, 0.002
    ),
    "cepstral_flux": InputBlock(
        _create_cepstral_flux_reader, 4, lambda _: 1, LOG2_Q10, 0.01, 0.003
    ),
    "mean_harmonics": InputBlock(
        _create_mean_harmonics_reader,
        4,
        lambda _: HARMONIC_FEATURE_COUNT,
        LOG2_Q10 / 2,
        0.001,
        0.001,
    ),
}


def get_hops_per_step(block_names: Sequence[str]) -> int:
    """Validate `block_names`, and return the step length in hops that the blocks share."""
    choices = ", ".join(BLOCKS)
    require(block_names, f"features is empty; use one or more of {choices}", OptionError)
    for name in block_names:
        require(name in BLOCKS, f"unknown input block {name!r}; use {choices}", OptionError)
        require(block_names.count(name) == 1, f"duplicate input block {name!r}", OptionError)
    step_lengths = {BLOCKS[name].hops_per_step for name in block_names}
    require(
        len(step_lengths) == 1,
        f"features mixes input blocks of 20 ms and 40 ms: {', '.join(block_names)}",
        OptionError,
    )
    return step_lengths.pop()


def count_inputs(block_names: Sequence[str], frontend: FrontEnd) -> int:
    get_hops_per_step(block_names)  # validates the names
    return sum(BLOCKS[name].count_columns(frontend) for name in block_names)


class Inputs:
    """The inputs of a net before standardisation, one row per step."""

    def __init__(self, block_names: Sequence[str], frontend: FrontEnd) -> None:
        self._steps = StepWindows(get_hops_per_step(block_names))
        self._readers = {name: BLOCKS[name].create_reader(frontend) for name in block_names}
        self.downsampler = self._steps.downsampler

    def push(self, analysis: Analysis, tap: Tap = pass_through) -> Floats:
        self._steps.push(analysis, tap)
        return np.hstack(
            [
                self.downsampler.apply_tap(tap, name, reader(self._steps))
                for name, reader in self._readers.items()
            ]
        )
