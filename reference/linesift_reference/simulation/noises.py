"""Stationary noises: hiss and mains hum."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from ..signals import RATE, Floats
from .filters import BIN_HZ, apply_fir, design_minimum_phase, draw_random_response
from .levels import scale_to_level
from .settings import Settings

HUM_PERIOD_HZ = 10  # a tenth of a second holds whole cycles of 50 and of 60 Hz


def synthesise_hiss(length: int, rng: Generator) -> Floats:
    """From white to brown, at an RMS of 1."""
    white_noise = rng.standard_normal(length, np.float32)
    filtered_noise = signal.lfilter([1], [1, -Settings.hiss_pole(rng)], white_noise)
    return scale_to_level(filtered_noise.astype(np.float32), 0)


def synthesise_hum(length: int, rng: Generator) -> Floats:
    orders = np.arange(1, Settings.hum_highest_order(rng), Settings.hum_order_step(rng)).astype(int)
    amplitudes = orders ** -Settings.hum_rolloff(rng)
    amplitudes *= rng.lognormal(0, Settings.hum_amplitude_deviation(rng), len(orders))
    phases = 2 * np.pi * rng.random(len(orders)) * Settings.hum_random_phases(rng)
    spectrum = np.zeros(RATE // HUM_PERIOD_HZ // 2 + 1, complex)
    spectrum[orders * Settings.mains_hz(rng) // HUM_PERIOD_HZ] = amplitudes * np.exp(1j * phases)
    wave = scale_to_level(np.resize(np.fft.irfft(spectrum), length).astype(np.float32), 0)
    return wave + Settings.hiss_in_hum(rng) * synthesise_hiss(length, rng)


def synthesise_stationary_noise(length: int, rng: Generator) -> Floats:
    """Hiss of any colour, or hum."""
    if Settings.hum(rng):
        return synthesise_hum(length, rng)
    slope = Settings.noise_slope(rng) * np.log2(BIN_HZ + 20)
    shaping_filter = design_minimum_phase(
        slope + draw_random_response(rng, Settings.noise_ripple_db(rng))
    )
    return apply_fir(rng.standard_normal(length, np.float32), shaping_filter)
