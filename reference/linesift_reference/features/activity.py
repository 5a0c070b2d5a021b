"""The two silence detectors of the papers. Each maps a complete clip to one flag per frame."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..signals import Floats, to_frames
from .lpc import LPC_ORDER, compute_autocorrelation, solve_levinson

type Flags = NDArray[np.bool_]

BACKGROUND_PERCENTILE = 5  # frames up to this energy percentile estimate the background
PEAK_PERCENTILE = 95
RESIDUAL_MARGIN_DB = 6.0  # maximum residual of a silent frame, relative to the background's
PEAK_MARGIN_DB = 25.0  # minimum attenuation below the peak energy; excludes stationary music
SMOOTHING_FRAME_COUNT = to_frames(0.1)
TRACKER_FRAME_COUNT = to_frames(1.5)


def detect_lpc_silence(frames: Floats, taper: Floats) -> Flags:
    """Flag low-energy frames that have a small residual under the background's LPC model.

    The inverse filter attenuates only the background, so a weak fricative that an energy
    threshold would discard is retained.
    """
    correlations = compute_autocorrelation(frames * taper, LPC_ORDER)
    energies = correlations[:, 0]
    background_energy, peak_energy = np.percentile(
        energies, [BACKGROUND_PERCENTILE, PEAK_PERCENTILE]
    )
    polynomial, background_residual = solve_levinson(
        correlations[energies <= background_energy].mean(axis=0, keepdims=True)
    )
    # Residual energy is the inner product of the filter's and the signal's autocorrelations.
    residuals = correlations @ (
        compute_autocorrelation(polynomial, LPC_ORDER)[0] * [1, *[2] * LPC_ORDER]
    )
    matches_background = residuals <= background_residual * 10 ** (RESIDUAL_MARGIN_DB / 10)
    return matches_background & (energies <= peak_energy * 10 ** (-PEAK_MARGIN_DB / 10))


def detect_dominant_singer(levels_dbov: Floats, margin_db: float) -> Flags:
    """Flag frames whose smoothed level is more than `margin_db` above the accompaniment.

    The accompaniment level is the local minimum of the smoothed level, which occurs between
    sung phrases.
    """
    smoothed_dbov = _get_centred_windows(levels_dbov, SMOOTHING_FRAME_COUNT // 2).mean(axis=-1)
    accompaniment_dbov = _get_centred_windows(smoothed_dbov, TRACKER_FRAME_COUNT // 2).min(axis=-1)
    return smoothed_dbov > accompaniment_dbov + margin_db


def _get_centred_windows(values: Floats, radius: int) -> Floats:
    return sliding_window_view(np.pad(values, radius, "edge"), 2 * radius + 1)
