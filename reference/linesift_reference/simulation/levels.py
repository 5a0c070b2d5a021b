"""Levels, pauses and mixing."""

import numpy as np
from scipy.ndimage import binary_opening

from ..signals import HOP, Bools, Floats, to_frames
from ..stages.level import MIN_LEVEL_DBOV, compute_level

NOMINAL_LEVEL = -26.0  # above the floor, which an active hop exceedsov
MIN_PAUSE_HOPS = to_frames(0.2)  # a shorter pause belongs to the sound around it
PAUSE_DEPTHS_DB = (20.0, 30.0)  # dB below the loud hops: in a noisy recording, and in a clean one
BACKGROUND_MARGIN_DB = 6.0  # above the floor, which an active hop exceeds


def compute_rms(samples: Floats) -> float:
    return float(np.sqrt(np.dot(samples, samples) / max(len(samples), 1))) + 1e-12


def db_to_gain(decibels: float) -> float:
    return 10 ** (float(decibels) / 20)


def scale_to_level(samples: Floats, dbov: float, active: Bools | None = None) -> Floats:
    """Measured over the active hops, if any are given. Digital silence stays silent."""
    has_active_hops = active is not None and active.any()
    measured_samples = samples.reshape(-1, HOP)[active].ravel() if has_active_hops else samples
    return samples * (db_to_gain(dbov) / max(compute_rms(measured_samples), 1e-6))


def detect_active_hops(samples: Floats) -> Bools:
    """For each whole hop: it lies in no pause."""
    levels = compute_level(samples[: len(samples) // HOP * HOP].reshape(-1, HOP))
    floor_level, peak_level = np.percentile(levels, [5, 95])
    threshold = np.clip(
        floor_level + BACKGROUND_MARGIN_DB, *(peak_level - np.flip(PAUSE_DEPTHS_DB))
    )
    return close_short_pauses(levels > max(threshold, MIN_LEVEL_DBOV))


def close_short_pauses(active: Bools) -> Bools:
    """Pauses at either end stay, however short."""
    inactive = np.pad(~active, MIN_PAUSE_HOPS, constant_values=True)
    return ~binary_opening(inactive, np.ones(MIN_PAUSE_HOPS))[MIN_PAUSE_HOPS:-MIN_PAUSE_HOPS]


def compute_matching_gains(foreground: Floats, background: Floats) -> tuple[float, float]:
    """The gains that make `background` as loud as `foreground`: after a high-pass filter, as in a
    handset, and over the full band."""
    full_band_gain = compute_rms(foreground) / max(compute_rms(background), 1e-6)
    highpass_rms = [compute_rms(sound[2:] - sound[:-2]) for sound in (foreground, background)]
    return highpass_rms[0] / max(highpass_rms[1], 1e-6), full_band_gain


def mix_at_snr(foreground: Floats, background: Floats, snr_db: float) -> Floats:
    """`foreground` is `snr_db` above `background` in the telephone band."""
    return foreground + background * (
        compute_matching_gains(foreground, background)[0] * db_to_gain(-snr_db)
    )
