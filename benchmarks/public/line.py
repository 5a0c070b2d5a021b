"""A minimal telephone channel simulation for test audio.

It shares no code with the training simulation. Do not change its output: every published metric
depends on it.
"""

import io

import av
import numpy as np
import soundfile
from numpy.random import Generator
from scipy import signal

from linesift_reference.signals import RATE, Floats, to_floats, to_pcm

TELEPHONE_BAND_SOS = signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
G723_1_DELAY = 60  # samples


def scale_to_level(samples: Floats, level_dbov: float) -> Floats:
    return samples * 10 ** (level_dbov / 20) / np.sqrt(np.mean(np.square(samples)) + 1e-20)


def apply_band_pass(samples: Floats) -> Floats:
    return signal.sosfilt(TELEPHONE_BAND_SOS, samples)


def add_reverberation(samples: Floats, rng: Generator) -> Floats:
    """Add a reverberant tail 8 to 25 dB below the direct path, with an RT60 of 0.15 to 0.5 s."""
    length = round(rng.uniform(0.15, 0.5) * RATE)
    impulse_response = rng.standard_normal(length) * np.logspace(0, -3, length)
    impulse_response *= 10 ** (-rng.uniform(8, 25) / 20) / np.linalg.norm(impulse_response)
    impulse_response[0] = 1
    return signal.fftconvolve(samples, impulse_response)[: len(samples)]


def apply_handset_response(samples: Floats, rng: Generator) -> Floats:
    """Apply a random frequency response within 6 dB of flat, then the telephone band-pass."""
    gains = 10 ** (rng.uniform(-6, 6, 6) / 20)
    taps = signal.firwin2(33, np.linspace(0, 1, len(gains)), gains)
    return apply_band_pass(signal.convolve(samples, taps, "same"))


def generate_hiss(sample_count: int, level_dbov: float, rng: Generator) -> Floats:
    return scale_to_level(rng.standard_normal(sample_count), level_dbov)


def generate_hum(sample_count: int, level_dbov: float, rng: Generator) -> Floats:
    """Generate 50 or 60 Hz mains hum with harmonics, plus hiss 15 dB below `level_dbov`."""
    phase = 2 * np.pi * rng.choice([50, 60]) * np.arange(sample_count) / RATE
    harmonics = sum(
        np.sin(harmonic * phase + rng.uniform(0, 2 * np.pi)) / harmonic for harmonic in range(1, 16)
    )
    return scale_to_level(harmonics, level_dbov) + generate_hiss(sample_count, level_dbov - 15, rng)


def apply_codec(samples: Floats, subtype: str) -> Floats:
    """Encode and decode with `subtype`: ULAW, ALAW, GSM610 or G723_1.

    All four are integer codecs, so the output does not depend on the library version.
    """
    if subtype == "G723_1":
        return _apply_g723_1(samples)
    encoded_file = io.BytesIO()
    soundfile.write(encoded_file, np.clip(samples, -1, 1), RATE, subtype, format="WAV")
    encoded_file.seek(0)
    return soundfile.read(encoded_file, frames=len(samples))[0]


def _apply_g723_1(samples: Floats) -> Floats:
    encoder, decoder = (av.CodecContext.create("g723_1", mode) for mode in "wr")
    for codec in (encoder, decoder):
        codec.sample_rate, codec.layout, codec.format = RATE, "mono", "s16"
    encoder.bit_rate = 6300
    frame = av.AudioFrame.from_ndarray(to_pcm(np.pad(samples, (0, RATE)))[None], layout="mono")
    frame.sample_rate = RATE
    decoded_frames = [
        decoded_frame
        for packet in encoder.encode(frame)
        for decoded_frame in decoder.decode(packet)
    ]
    pcm = np.concatenate([decoded_frame.to_ndarray()[0] for decoded_frame in decoded_frames])
    return to_floats(pcm[G723_1_DELAY:][: len(samples)])


def simulate_hold_channel(samples: Floats, rng: Generator) -> Floats:
    """Band-pass, scale to -26 dBov, add white noise at -60 dBov, and apply µ-law."""
    return apply_codec(
        scale_to_level(apply_band_pass(samples), -26) + generate_hiss(len(samples), -60, rng),
        "ULAW",
    )
