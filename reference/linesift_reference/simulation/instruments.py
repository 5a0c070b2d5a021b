"""Music that the recordings lack: drum machines, riffs, distorted guitars and plain melodies."""

from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal

from ..signals import RATE, Floats
from .filters import BIN_HZ, apply_fir, draw_random_filter, draw_random_response
from .levels import compute_rms
from .oscillators import synthesise_harmonics
from .settings import Settings

DRUM_SWEEP_SECONDS = 0.02  # time constant of a drum's fall in pitch
DRUM_NOISE_RIPPLE_DB = 8.0
MELODY_RANGE = 10  # scale degrees
POWER_CHORD_RATIOS = (1, 1.498, 2)  # root, fifth and octave
OVERSAMPLING = 2  # limits the aliasing of the amplifier's distortion


def _synthesise_drum(rng: Generator) -> Floats:
    decay_seconds = Settings.drum_decay_seconds(rng)
    time = np.arange(int(6 * decay_seconds * RATE)) / RATE
    hz = Settings.drum_hz(rng) * (1 + Settings.drum_sweep(rng) * np.exp(-time / DRUM_SWEEP_SECONDS))
    noise = apply_fir(rng.standard_normal(len(time)), draw_random_filter(rng, DRUM_NOISE_RIPPLE_DB))
    body = np.sin(2 * np.pi * np.cumsum(hz) / RATE) * Settings.drum_body_gain(rng)
    return (body + noise * Settings.drum_noise_gain(rng)) * np.exp(-time / decay_seconds)


def synthesise_drums(length: int, rng: Generator) -> Floats:
    """A drum machine's bar, repeated; there may be silence between the hits."""
    sixteenth_length = int(Settings.sixteenth_seconds(rng) * RATE)
    bar = np.zeros(16 * sixteenth_length, np.float32)
    for spacing in (4, *(Settings.drum_spacing(rng) for _ in range(Settings.drum_count(rng)))):
        drum = np.pad(_synthesise_drum(rng), (0, len(bar)))[: len(bar)]
        for offset in range(0, 16, spacing):
            bar += np.roll(drum, offset * sixteenth_length) * Settings.drum_accent(rng)
    return np.resize(bar, length)


class _Melody(NamedTuple):
    """One value a sample."""

    hz: Floats
    elapsed_seconds: Floats  # since the start of the note
    edge_seconds: Floats  # to the nearer end of the note
    first_note_length: int


def _draw_melody(length: int, key_hz: float, note_seconds: float, rng: Generator) -> _Melody:
    """A random walk on a major scale, with vibrato."""
    min_note_length = int(note_seconds * RATE)
    note_count = length // min_note_length + 1
    note_lengths = min_note_length * rng.choice(Settings.note_lengths(rng), note_count)
    walk = np.cumsum(rng.choice(Settings.melody_steps, note_count))
    degrees = np.abs(walk % (2 * MELODY_RANGE) - MELODY_RANGE)
    note_indices = np.repeat(np.arange(note_count), note_lengths)[:length]
    time, note_ends = np.arange(length) / RATE, np.cumsum(note_lengths) / RATE
    remaining_seconds = note_ends[note_indices] - time
    elapsed_seconds = note_lengths[note_indices] / RATE - remaining_seconds
    vibrato = Settings.vibrato_depth(rng) * np.sin(2 * np.pi * Settings.vibrato_hz(rng) * time)
    hz = (key_hz * 2 ** (np.round(degrees * 12 / 7) / 12))[note_indices] * (1 + vibrato)
    edge_seconds = np.minimum(elapsed_seconds, remaining_seconds)
    return _Melody(hz, elapsed_seconds, edge_seconds, int(note_lengths[0]))


def synthesise_melody(length: int, rng: Generator) -> tuple[Floats, int]:
    """A solo flute or synthesiser, and the length of its first note."""
    melody = _draw_melody(length, Settings.key_hz(rng), Settings.note_seconds(rng), rng)
    orders = np.arange(1, Settings.partial_count(rng) + 1)
    amplitudes = 2 * rng.random(len(orders)) * orders ** -Settings.partial_rolloff(rng)
    wave = synthesise_harmonics(melody.hz, np.r_[1, amplitudes[1:]])
    if not Settings.legato(rng):
        wave *= np.minimum(melody.edge_seconds / Settings.note_ramp_seconds(rng), 1)
    wave *= np.exp(-melody.elapsed_seconds * Settings.note_decay_rate(rng))
    return wave, melody.first_note_length


def synthesise_humming(length: int, rng: Generator) -> Floats:
    """A melody in a voice's range, with glides and a fixed low-pass timbre."""
    melody = _draw_melody(length, Settings.humming_hz(rng), Settings.humming_seconds(rng), rng)
    pole = np.exp(-1 / (RATE * Settings.glide_seconds(rng)))
    hz = melody.hz[0] + signal.lfilter([1 - pole], [1, -pole], melody.hz - melody.hz[0])
    orders = np.arange(1, Settings.humming_harmonic_count(rng) + 1)
    wave = synthesise_harmonics(hz, orders ** -Settings.humming_rolloff(rng))
    ramps = np.minimum(melody.edge_seconds / Settings.glide_seconds(rng), 1)
    wave *= 1 - Settings.humming_articulation(rng) * (1 - ramps)
    return apply_fir(wave, draw_random_filter(rng, Settings.riff_resonance_db(rng)))


def _synthesise_riff_note(
    length: int, hz: float, responses_db: Floats, decay_seconds: float, rng: Generator
) -> Floats:
    """Its partials move from the first response to the second, as behind a closing filter."""
    time, orders = np.arange(length) / RATE, np.arange(1, RATE / 2 / hz)
    phases = np.outer(hz * time % 1, 2 * np.pi * orders).astype(np.float32)
    amplitudes = [10 ** (np.interp(orders * hz, BIN_HZ, db) / 20) / orders for db in responses_db]
    attack, sustain = np.array(amplitudes, np.float32) @ np.sin(phases).T
    wave = sustain + (attack - sustain) * np.exp(-time / decay_seconds)
    return wave * signal.windows.tukey(length, Settings.riff_ramp(rng))


def _draw_riff_notes(root_hz: float, rng: Generator) -> list[tuple[int, float]]:
    """The length and the frequency of each note of one bar."""
    sixteenth_length = int(Settings.sixteenth_seconds(rng) * RATE)
    return [
        (
            Settings.riff_sixteenths(rng) * sixteenth_length,
            root_hz * 2 ** (Settings.riff_semitones(rng) / 12),
        )
        for _ in range(Settings.riff_note_count(rng))
    ]


def synthesise_riff(length: int, rng: Generator) -> Floats:
    """A synthesiser repeats a bar of sawtooth notes in the pitch range of a man's voice."""
    cutoffs_hz = [Settings.riff_cutoff_hz(rng) for _ in range(2)]
    responses_db = np.array([-10 * np.log10(1 + (BIN_HZ / hz) ** 4) for hz in cutoffs_hz])
    responses_db += [draw_random_response(rng, Settings.riff_resonance_db(rng)) for _ in range(2)]
    decay_seconds, duty_cycle = Settings.riff_decay_seconds(rng), Settings.riff_duty_cycle(rng)
    notes = []
    for note_length, hz in _draw_riff_notes(Settings.riff_hz(rng), rng):
        active_length = int(duty_cycle * note_length)
        note = _synthesise_riff_note(active_length, hz, responses_db, decay_seconds, rng)
        notes.append(np.pad(note, (0, note_length - active_length)))
    return np.resize(np.concatenate(notes, dtype=np.float32), length)


def synthesise_power_chords(length: int, rng: Generator) -> Floats:
    """A repeated riff of slightly detuned strings, before the amplifier."""
    chords, decay_seconds = [], Settings.string_decay_seconds(rng)
    for note_length, hz in _draw_riff_notes(Settings.guitar_hz(rng), rng) * 2:
        time = np.arange(note_length) / RATE
        strings_hz = hz * np.repeat(POWER_CHORD_RATIOS, 2) * rng.normal(1, 0.004, 6)
        cycles = np.outer(strings_hz, time) + rng.random((len(strings_hz), 1))
        strings = np.abs(cycles % 1 - 0.5).sum(axis=0) - len(strings_hz) / 4  # triangle waves
        pick_noise = rng.standard_normal(note_length) * np.exp(-time / 0.01)
        chords.append((strings + 0.3 * pick_noise) * np.exp(-time / decay_seconds))
    return np.resize(np.concatenate(chords, dtype=np.float32), length)


def apply_guitar_amplifier(samples: Floats, rng: Generator) -> Floats:
    """Asymmetric saturation, a cabinet's response, and the noise of cymbals."""
    upsampled = soxr.resample(samples, RATE, OVERSAMPLING * RATE, "LQ")
    drive = Settings.amplifier_drive(rng) / compute_rms(upsampled)
    saturated = np.tanh(upsampled * drive + Settings.amplifier_bias(rng))
    output = soxr.resample(saturated - saturated.mean(), OVERSAMPLING * RATE, RATE, "LQ")
    output = apply_fir(output, draw_random_filter(rng, Settings.cabinet_ripple_db))
    cymbals = np.diff(rng.standard_normal(len(output) + 1, np.float32))
    return output + cymbals * (compute_rms(output) * Settings.cymbal_gain(rng))
