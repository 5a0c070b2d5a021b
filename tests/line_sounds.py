"""Telephone test signals, as floats at 8 kHz, and helpers that classify them."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile

import linesift
from linesift.stock import STOCK_MODELS
from linesift_reference.simulation.codecs import apply_waveform_codec
from signals import load_demo_call

RATE = 8000
STOCK_NETS = [name for name in STOCK_MODELS if linesift.load_model(name).method == "net"]
DEMO_RANGES_SECONDS = {"greeting": (0, 7.8), "coffee": (7.8, 15.8), "song": (15.8, 24.8)}


@cache
def load_recording(name):
    """Return a file in net/audio or a range of the demo call, at about −26 dBov."""
    if name in DEMO_RANGES_SECONDS:
        start, end = DEMO_RANGES_SECONDS[name]
        return load_demo_call()[round(start * RATE) : round(end * RATE)] / 32768
    return soundfile.read(Path(__file__).parent / f"net/audio/{name}.ogg")[0]


def scale_to_dbov(level_dbov, samples):
    return samples * (10 ** (level_dbov / 20) / np.std(samples))


def make_times(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def make_sines(seconds, *frequencies_hz):
    times = make_times(seconds)
    return sum(
        (np.sin(2 * np.pi * frequency_hz * times) for frequency_hz in frequencies_hz), 0 * times
    )


def make_silence(seconds):
    return np.zeros(round(seconds * RATE))


def make_coloured_noise(slope, seconds=20):
    spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=seconds * RATE))
    return np.fft.irfft(spectrum * np.maximum(np.arange(len(spectrum)), 20.0 * seconds) ** -slope)


NOISES = {
    "white": make_coloured_noise(0),
    "pink": make_coloured_noise(0.5),
    "brown": make_coloured_noise(1),
} | {
    f"{name} {mains_hz}": sum(make_sines(20, mains_hz * order) / order for order in orders)
    for mains_hz in (50, 60)
    for name, orders in (("sine", [1]), ("hum", range(1, 6)), ("buzz", range(1, 40, 2)))
}


def add_noise(noise_name, level_dbov, samples):
    """Add NOISES[noise_name] at `level_dbov`. None adds no noise."""
    return (
        samples + np.resize(scale_to_dbov(level_dbov, NOISES[noise_name]), len(samples))
        if noise_name
        else samples
    )


def simulate_line(samples, level_dbov=-26, codec="ULAW"):
    """Add white noise at 40 dB SNR, scale to `level_dbov`, and apply a libsndfile `codec`."""
    return apply_waveform_codec(
        scale_to_dbov(level_dbov, add_noise("white", -40, scale_to_dbov(0, samples))), codec
    )


def load_excerpt(name, start, end):
    return load_recording(name)[round(start * RATE) : round(end * RATE)]


def make_cadence(frequencies_hz, *durations):
    """Return 14 s of a tone whose on and off `durations`, in seconds, alternate."""
    cycle = [
        make_silence(duration) if index % 2 else make_sines(duration, *frequencies_hz)
        for index, duration in enumerate(durations)
    ]
    return np.resize(np.concatenate(cycle), 14 * RATE)


def compute_label_fraction(labels, *target_labels):
    return np.isin(labels, target_labels).mean()


def stream_samples(model, samples):
    return linesift.Stream(model).push(samples)


def find_segment_times(model, samples, label):
    """Return the start and end times of the segments with `label`, as a flat list."""
    segments = linesift.classify(samples, rate=RATE, model=model).segments
    return [time for s in segments if s.label == label for time in (s.start, s.end)]


def find_decided_labels(model, samples):
    """Return every label that occurs in `steady` or in a segment."""
    segments = linesift.classify(samples, rate=RATE, model=model).segments
    return {s.label for s in segments} | set(stream_samples(model, samples).steady.tolist())


def add_idle_line(samples, before_seconds=1, after_seconds=0):
    """Pad `samples` with silence, and add white noise at −62 dBov throughout."""
    parts = make_silence(before_seconds), samples, make_silence(after_seconds)
    return add_noise("white", -62, np.hstack(parts))


def make_harmonics(pitches_hz, amplitudes):
    """Return a harmonic sound with one pitch per sample, and one amplitude per harmonic."""
    phases = 2 * np.pi * np.cumsum(pitches_hz) / RATE
    return sum(
        amplitude * np.sin(order * phases) * (order * pitches_hz < RATE / 2)
        for order, amplitude in enumerate(amplitudes, 1)
    )


def make_rain(rng, seconds=8):
    """Return pink noise plus 200 decaying drops per second."""
    sample_count = round(seconds * RATE)
    impulses = rng.normal(size=sample_count) * (rng.random(sample_count) < 200 / RATE)
    drops = np.convolve(impulses, rng.normal(size=40) * np.logspace(0, -2, 40), "same")
    return scale_to_dbov(0, drops) + scale_to_dbov(0, np.resize(NOISES["pink"], sample_count))


def make_engine(rng, seconds=8):
    """Return an idling engine: harmonics of a firing rate near 35 Hz, plus brown noise."""
    pitches_hz = 35 + 2 * make_sines(seconds, 0.4)
    firing = make_harmonics(pitches_hz, rng.uniform(0.3, 1, 60) / np.arange(1, 61) ** 0.7)
    return scale_to_dbov(0, firing) + scale_to_dbov(-6, np.resize(NOISES["brown"], len(firing)))


WORDS = {
    "short": scale_to_dbov(-26, load_excerpt("greeting", 2.71, 2.97)),
    "long": scale_to_dbov(-26, load_excerpt("woman", 0.05, 0.56)),
}
SENTENCE = scale_to_dbov(-26, load_excerpt("greeting", 0.07, 2.32))
