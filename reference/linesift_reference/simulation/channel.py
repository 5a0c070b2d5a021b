"""A random telephone call: room, handset, level, line noise and codecs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import signal

from ..errors import require
from ..signals import Floats
from .codecs import apply_waveform_codec
from .filters import (
    BIN_HZ,
    apply_fir,
    design_minimum_phase,
    draw_random_response,
    draw_room_response,
    interpolate_response,
)
from .levels import compute_rms, db_to_gain, scale_to_level
from .noises import synthesise_hiss
from .settings import Settings

type Response = Sequence[tuple[float, float]]  # (Hz, dB)

_IRS_HZ = (100, 200, 300, 500, 1000, 2000, 3000, 3500, 4000)
SEND_RESPONSES = (  # ITU-T P.48, P.830's modified one, and a flat microphone
    (-42.1, -15.5, -7.6, -3.2, 0.0, 4.0, 5.2, -3.6, -33.5),
    (-28.0, -9.6, -4.8, -2.6, 0.0, 3.8, 5.7, 3.4, 0.2),
    (-6.0, -1.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0, -12.0),
)


@dataclass(frozen=True)
class Channel:
    """`response` is a measured handset, as (Hz, dB) pairs; without it each call draws its own."""

    response: Response | None = None

    def __post_init__(self) -> None:
        if self.response is not None:
            pairs = [tuple(pair) for pair in self.response]
            require(
                len(pairs) > 1 and {len(pair) for pair in pairs} == {2},
                f"response needs two or more (Hz, dB) pairs, not {pairs}",
            )
            hz, db = np.array(pairs, float).T
            require(np.isfinite([hz, db]).all(), "response contains NaN or infinity")
            require(hz.min() >= 0, f"response has a negative frequency: {hz.min():g} Hz")
            require(len(set(hz)) == len(hz), "response has a duplicate frequency")

    def apply(self, samples: Floats, rng: Generator) -> Floats:
        """Passes `samples` through one random call. Their length and timing are preserved."""
        if not len(samples):
            return samples
        output = scale_to_level(
            self.apply_acoustic_path(samples, rng), Settings.excerpt_level_dbov(rng)
        )
        output = add_line_noise(output, rng)
        if Settings.gsm(rng):
            output = apply_waveform_codec(output, "GSM610")
        return apply_waveform_codec(output, Settings.g711(rng))

    def apply_acoustic_path(self, samples: Floats, rng: Generator) -> Floats:
        """Through a random room and the handset."""
        path = design_minimum_phase(self.draw_handset_response(rng))
        if Settings.room(rng):
            reflections = draw_room_response(
                rng, Settings.room_rt60_seconds(rng), Settings.room_drr_db(rng)
            )
            path = signal.fftconvolve(path, reflections)
        return apply_fir(samples, path)

    def draw_handset_response(self, rng: Generator) -> Floats:
        """The gain in dB at each of BIN_HZ."""
        if self.response is not None:
            return interpolate_response(*np.array(sorted(map(tuple, self.response)), float).T)
        blend = rng.dirichlet(np.full(len(SEND_RESPONSES), Settings.handset_blend)) @ SEND_RESPONSES
        low_hz, high_hz = Settings.handset_low_hz(rng), Settings.handset_high_hz(rng)
        band_edge_loss_db = 10 * np.log10(
            1 + (low_hz / (BIN_HZ + 1)) ** 6 + (BIN_HZ / high_hz) ** 24
        )
        ripple_db = draw_random_response(rng, Settings.handset_ripple_db)
        return interpolate_response(np.array(_IRS_HZ), blend) + ripple_db - band_edge_loss_db


def add_line_noise(samples: Floats, rng: Generator) -> Floats:
    gain = compute_rms(samples) * db_to_gain(-Settings.line_snr_db(rng))
    return samples + gain * synthesise_hiss(len(samples), rng)
