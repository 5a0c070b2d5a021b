"""Random frequency responses and rooms."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from ..signals import RATE, Floats
from .levels import db_to_gain
from .settings import Settings

BIN_HZ = np.fft.rfftfreq(512, 1 / RATE)


def interpolate_response(hz: Floats, db: Floats) -> Floats:
    """A response at each of BIN_HZ."""
    return np.interp(np.log1p(BIN_HZ), np.log1p(hz), db)


def draw_random_response(rng: Generator, deviation_db: float) -> Floats:
    """A smooth random response at each of BIN_HZ, with about this deviation in dB."""
    knots = np.geomspace(100, RATE / 2, Settings.response_knot_count(rng))
    return interpolate_response(knots, rng.normal(0, deviation_db, len(knots)))


def design_minimum_phase(db: Floats) -> Floats:
    """The minimum-phase impulse response with this gain at each of BIN_HZ; its peak gain is 1."""
    cepstrum = np.fft.irfft(np.maximum(db - db.max(), -80) * np.log(10) / 20)
    half = len(cepstrum) // 2
    cepstrum[1:half] *= 2
    cepstrum[half + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[:half]


def draw_room_response(rng: Generator, rt60_seconds: float, drr_db: float) -> Floats:
    """An impulse response whose tail holds `drr_db` less energy than the direct sound, and
    falls by 60 dB in `rt60_seconds`."""
    time = np.arange(int(rt60_seconds * RATE)) / RATE
    tail = rng.standard_normal(len(time)) * 1000 ** (-time / rt60_seconds)
    tail[: Settings.first_reflection(rng)] = 0
    tail *= db_to_gain(-drr_db) / np.linalg.norm(tail)
    tail[0] = 1
    return tail


def apply_fir(samples: Floats, response: Floats) -> Floats:
    return signal.oaconvolve(samples, response.astype(samples.dtype))[: len(samples)]


def draw_random_filter(rng: Generator, deviation_db: float) -> Floats:
    """The impulse response of a smooth random equaliser."""
    return design_minimum_phase(draw_random_response(rng, deviation_db))
