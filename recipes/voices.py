"""Singing and spontaneous speech, resynthesised from recordings with the WORLD vocoder.

Both classes use the same vocoder, so that its artefacts carry no class information.
"""

import subprocess
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyworld
from numpy.random import Generator
from packages import decode_audio
from scipy import ndimage, signal
from songwriting import Note

from linesift_reference.signals import HOP, RATE, Floats, Ints
from linesift_reference.simulation.distributions import LogUniform
from linesift_reference.simulation.effects import apply_hop_gains
from linesift_reference.simulation.levels import detect_active_hops

FRAME_PERIOD_SECONDS = 0.01  # of the vocoder
FRAMES_PER_HESITATION = 300
ESPEAK_VOICES = ("en-us", "en-gb", "en-gb-scotland", "de", "es", "fr", "it")
ESPEAK_VARIANTS = ("", "", "+m2", "+m3", "+m7", "+f1", "+f2", "+f3", "+f4", "+klatt")


class Voice(NamedTuple):
    pitch: Floats  # semitones above 1 Hz, interpolated linearly across unvoiced frames
    voiced: Floats  # 1 for a voiced frame, else 0
    envelope: Floats  # frames x bins of log power
    vowel_frames: Ints  # the frame index of each syllable nucleus


class SingingStyle(NamedTuple):
    speed_range: tuple[float, float]  # relative to the source, outside the vowel nuclei
    max_consonant_fraction: float  # of a note's duration
    pitch_shift_range: tuple[float, float]  # semitones above the source's median pitch
    loudness_equalisation_range: tuple[float, float]
    vibrato_scale: float
    doubling_probability: float


TRAINED_STYLE = SingingStyle((1, 1.6), 0.5, (2, 9), (0.4, 1), 1, 0.2)
AMATEUR_STYLE = SingingStyle((0.55, 1.1), 0.8, (-2, 5), (0, 0.6), 0.4, 0)  # close to speech


def analyse_voice(samples: Floats) -> Voice | None:
    """WORLD analysis of the active part of `samples`; None if it has fewer than 6 syllables."""
    hops = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    waveform = (
        hops[ndimage.binary_dilation(detect_active_hops(hops.ravel()), iterations=3)]
        .ravel()
        .astype(float)
    )
    f0_hz, times = pyworld.dio(
        waveform, RATE, 65, 800, frame_period=1000 * FRAME_PERIOD_SECONDS, allowed_range=0.2
    )
    f0_hz = pyworld.stonemask(waveform, f0_hz, times, RATE)
    envelope = pyworld.cheaptrick(waveform, f0_hz, times, RATE, fft_size=512) + 1e-12
    loudness = ndimage.gaussian_filter1d(np.sqrt(envelope[:, 20:].sum(axis=1)) * (f0_hz > 0), 1.5)
    vowel_frames = signal.find_peaks(loudness, np.percentile(loudness, 90) / 5, distance=11)[0]
    vowel_frames = vowel_frames[f0_hz[vowel_frames] > 0]
    if len(vowel_frames) < 6:
        return None
    pitch = np.interp(times, times[f0_hz > 0], 12 * np.log2(f0_hz[f0_hz > 0]))
    # The pitch tracker fails in creaky voice, which would then be synthesised as noise bursts.
    low_band_power, high_band_power = envelope[:, 6:64].sum(axis=1), envelope[:, 128:].sum(axis=1)
    voiced = (f0_hz > 0) | (
        low_band_power
        > np.maximum(8 * high_band_power, np.median(low_band_power[vowel_frames]) / 20)
    )
    return Voice(
        ndimage.median_filter(pitch, 3), voiced.astype(float), np.log(envelope), vowel_frames
    )


def generate_smooth_noise(length: int, sigma: float, rng: Generator) -> Floats:
    """Noise of unit standard deviation, smoothed by a Gaussian of `sigma` elements."""
    values = ndimage.gaussian_filter1d(rng.standard_normal(length), sigma)
    return values / values.std()


def compute_time_warp(voice: Voice, added_frame_counts: Floats, speed_ratio: float) -> Floats:
    """The source position of each output frame, with `added_frame_counts` per vowel."""
    durations = np.zeros(len(voice.pitch))
    durations[voice.vowel_frames] = added_frame_counts
    durations = 1 / speed_ratio + ndimage.gaussian_filter1d(durations, 1.6)
    return np.interp(np.arange(durations.sum()), np.cumsum(durations), np.arange(len(durations)))


def interpolate_rows(values: Floats, source_positions: Floats) -> Floats:
    lower_indices = np.minimum(source_positions.astype(int), len(values) - 2)
    weights = (source_positions - lower_indices).reshape(-1, *[1] * (values.ndim - 1))
    return values[lower_indices] * (1 - weights) + values[lower_indices + 1] * weights


def synthesise_voice(
    voice: Voice,
    source_positions: Floats,
    pitch: Floats,
    loudness_equalisation: float,
    rng: Generator,
    perturbation_scale: float = 1.0,
) -> Floats:
    """Resynthesise the frames of `voice` at `source_positions` with a new `pitch` contour.

    `loudness_equalisation` ranges from 0 (original vowel levels) to 1 (equal levels).
    `perturbation_scale` scales the random variation of level and timbre.
    """
    bins = np.arange(voice.envelope.shape[1])
    warped_bins = np.minimum(bins * LogUniform(0.88, 1.14)(rng), bins[-1])
    envelope = interpolate_rows(interpolate_rows(voice.envelope.T, warped_bins).T, source_positions)
    vowel_log_powers = np.log(np.exp(voice.envelope[voice.vowel_frames]).sum(axis=1))
    gains = -loudness_equalisation * np.interp(
        source_positions, voice.vowel_frames, vowel_log_powers
    )
    gains += (
        perturbation_scale
        * rng.uniform(0.05, 0.3)
        * generate_smooth_noise(len(source_positions), 3, rng)
    )
    timbre_noise = np.outer(
        generate_smooth_noise(len(source_positions), 4, rng),
        generate_smooth_noise(len(bins), 15, rng),
    )
    power = np.exp(envelope + gains[:, None] + 0.25 * perturbation_scale * timbre_noise)
    voiced = interpolate_rows(voice.voiced, source_positions) > 0.5
    voiced_aperiodicity = LogUniform(0.01, 0.15)(rng) + rng.uniform(0, 0.8) * (bins / bins[-1]) ** 2
    aperiodicity = np.where(voiced[:, None], voiced_aperiodicity, 1.0)
    jitter = rng.uniform(0.02, 0.14) * generate_smooth_noise(len(source_positions), 0.8, rng)
    f0_hz = np.clip(2 ** ((pitch + jitter) / 12), 55, 1000) * voiced
    return pyworld.synthesize(
        f0_hz, np.ascontiguousarray(power), aperiodicity, RATE, 1000 * FRAME_PERIOD_SECONDS
    )


def synthesise_singing(
    voice: Voice, notes: Sequence[Note], seconds: float, style: SingingStyle, rng: Generator
) -> Floats:
    """One syllable per note, with portamento, drift and vibrato, in the octave nearest `voice`."""
    frames, source_frame_count = np.arange(round(seconds / FRAME_PERIOD_SECONDS)), len(voice.pitch)
    starts, ends = (np.array([note[i] for note in notes]) / FRAME_PERIOD_SECONDS for i in (0, 1))
    starts += rng.uniform(-2, 2, len(notes))
    repeat_counts, syllable_indices = np.divmod(np.arange(len(notes) + 1), len(voice.vowel_frames))
    vowel_frames = voice.vowel_frames[syllable_indices] + repeat_counts * source_frame_count
    # Each vowel starts at its note's onset and is sustained. Consonants are compressed if too long.
    next_starts = np.append(starts[1:], len(frames) + 50)
    consonant_durations = np.minimum(
        (np.diff(vowel_frames) - 5) / rng.uniform(*style.speed_range),
        (next_starts - starts) * style.max_consonant_fraction,
    )
    source_positions = np.interp(
        frames,
        np.column_stack([starts, next_starts - consonant_durations]).ravel(),
        np.column_stack([vowel_frames[:-1] - 3, vowel_frames[:-1] + 2]).ravel(),
    ) % (source_frame_count - 1)
    note_indices = np.maximum(np.searchsorted(starts - 4, frames, "right") - 1, 0)
    note_elapsed_seconds = np.maximum(frames - starts[note_indices] + 4, 0) * FRAME_PERIOD_SECONDS
    is_rest = (frames < starts[0]) | (
        (frames > ends[note_indices]) & (frames < next_starts[note_indices] - 8)
    )

    contour = np.array([note.pitch for note in notes]) + rng.normal(0, 0.15, len(notes))
    contour += 12 * np.log2(440) - 69
    centre_pitch = min(
        np.median(voice.pitch) + rng.uniform(*style.pitch_shift_range), 12 * np.log2(420)
    )
    transposition = 12 * round((centre_pitch - contour.mean()) / 12)
    pitch = ndimage.gaussian_filter1d(contour[note_indices], rng.uniform(1.2, 4.5)) + transposition
    scoop_semitones = rng.exponential(rng.uniform(0.1, 1.5), len(starts))
    pitch -= ndimage.gaussian_filter1d(
        scoop_semitones[note_indices] * np.exp(-note_elapsed_seconds / rng.uniform(0.04, 0.12)), 1
    )
    pitch += rng.uniform(0.05, 0.35) * generate_smooth_noise(len(source_positions), 7, rng)
    vibrato_phase = (
        np.cumsum(
            rng.uniform(4.5, 6.8) + 0.4 * generate_smooth_noise(len(source_positions), 20, rng)
        )
        * FRAME_PERIOD_SECONDS
    )
    vibrato_depth = rng.choice([0.05, 0.1, rng.uniform(0.1, 0.5), rng.uniform(0.2, 1.1)])
    vibrato_envelope = ndimage.gaussian_filter1d(
        np.minimum(note_elapsed_seconds / rng.uniform(0.1, 0.5), 1), 3
    )
    pitch += (
        style.vibrato_scale * vibrato_depth * vibrato_envelope * np.sin(2 * np.pi * vibrato_phase)
    )
    speech_intonation = np.clip(voice.pitch - ndimage.gaussian_filter1d(voice.pitch, 8), -3, 3)
    pitch += rng.triangular(0, 0.2, 1) * interpolate_rows(speech_intonation, source_positions)

    loudness_equalisation = rng.uniform(*style.loudness_equalisation_range)
    samples = synthesise_voice(voice, source_positions, pitch, loudness_equalisation, rng)
    if rng.random() < style.doubling_probability:  # a second voice, in unison or harmony
        pitch += rng.choice([0, 0, 3, 4, -5, 7]) + 0.2 * generate_smooth_noise(
            len(source_positions), 8, rng
        )
        samples += rng.uniform(0.3, 1) * np.roll(
            synthesise_voice(voice, source_positions, pitch, loudness_equalisation, rng), 150
        )
    return apply_hop_gains(
        samples[: len(frames) * HOP], ndimage.gaussian_filter1d(1.0 - is_rest, 2.5)
    )


def synthesise_singer_variant(voice: Voice, rng: Generator) -> Floats:
    """A recorded singer, transposed, at 0.9 to 1.9 times the speed, with reduced vibrato."""
    source_positions = np.arange(0, len(voice.pitch) - 1, LogUniform(0.9, 1.9)(rng))
    smoothed_pitch = ndimage.median_filter(voice.pitch, 17)
    pitch = smoothed_pitch + rng.uniform(0.3, 1) * (voice.pitch - smoothed_pitch)
    centre_pitch = 12 * np.log2(LogUniform(120, 400)(rng))
    shift = np.clip(centre_pitch - np.median(pitch), -10, 7)
    return synthesise_voice(
        voice,
        source_positions,
        interpolate_rows(pitch, source_positions) + shift,
        rng.uniform(0, 0.4),
        rng,
    )


def synthesise_conversational_speech(voice: Voice, rng: Generator) -> Floats:
    """Speech with a random rate and pitch range, and occasional lengthened vowels."""
    vowel_count = len(voice.vowel_frames)
    added_frame_counts = rng.uniform(8, 45, vowel_count) * (
        rng.random(vowel_count) < rng.uniform(0.02, 0.14)
    )
    # One filled pause, with probability 0.5.
    added_frame_counts[rng.integers(vowel_count)] = rng.uniform(40, 110) * (rng.random() < 0.5)
    source_positions = compute_time_warp(voice, added_frame_counts, rng.uniform(0.9, 1.5))
    centre_pitch = np.median(voice.pitch)
    contour = (interpolate_rows(voice.pitch, source_positions) - centre_pitch) * LogUniform(
        0.45, 1.5
    )(rng)
    pitch = (
        centre_pitch
        + rng.uniform(-2, 4)
        + contour
        + rng.uniform(0.2, 0.6) * generate_smooth_noise(len(contour), 8, rng)
    )
    return synthesise_voice(voice, source_positions, pitch, rng.uniform(0, 0.5), rng)


def synthesise_hesitant_speech(voice: Voice, rng: Generator) -> Floats:
    """Speech with filled pauses: a few vowels are prolonged by repeating one frame."""
    base_positions = np.arange(0, len(voice.pitch) - 1, rng.uniform(0.9, 1.25))
    frame_repeat_counts = np.ones(len(base_positions), int)
    prolonged_vowels = rng.choice(voice.vowel_frames, len(voice.pitch) // FRAMES_PER_HESITATION + 1)
    frame_repeat_counts[np.searchsorted(base_positions[:-1], prolonged_vowels)] = rng.integers(
        30, 120, len(prolonged_vowels)
    )
    source_positions = np.repeat(base_positions, frame_repeat_counts)
    drift = rng.uniform(0, 0.25) * generate_smooth_noise(len(source_positions), 12, rng)
    pitch = interpolate_rows(voice.pitch, source_positions) + rng.uniform(-2, 3) + drift
    return synthesise_voice(
        voice, source_positions, pitch, rng.uniform(0, 0.5), rng, rng.random() ** 2
    )


def synthesise_level_tone_words(voice: Voice, rng: Generator) -> Floats:
    """Isolated one- or two-syllable words at a level pitch, as in tonal languages."""
    base_pitch, words = min(np.median(voice.pitch) + rng.uniform(-1, 7), 12 * np.log2(380)), []
    syllable_boundaries = (voice.vowel_frames[:-1] + voice.vowel_frames[1:]) // 2
    for syllable_index in range(0, len(syllable_boundaries) - 2, 2):
        added_frame_counts = np.zeros(len(voice.vowel_frames))
        added_frame_counts[syllable_index + 1] = rng.uniform(0, 25)
        source_positions = compute_time_warp(voice, added_frame_counts, rng.uniform(0.7, 1.1))
        source_positions = source_positions[
            (source_positions >= syllable_boundaries[syllable_index])
            & (source_positions < syllable_boundaries[syllable_index + rng.integers(1, 3)])
        ]
        slope = rng.choice([0, rng.normal(0, 1)]) * np.linspace(-0.5, 0.5, len(source_positions))
        word = synthesise_voice(
            voice, source_positions, base_pitch + rng.normal(0, 0.7) + slope, 1, rng, rng.random()
        )
        fade = signal.windows.tukey(len(word), rng.uniform(0.1, 0.5))
        words.append(np.pad(word * fade, (0, int(rng.uniform(0.25, 0.6) * RATE))))
    return np.concatenate(words)


def synthesise_excited_speech(voice: Voice, rng: Generator) -> Floats:
    """Speech with a raised mean pitch and an expanded pitch range."""
    added_frame_counts = rng.uniform(5, 25, len(voice.vowel_frames)) * (
        rng.random(len(voice.vowel_frames)) < 0.12
    )
    source_positions, centre_pitch = (
        compute_time_warp(voice, added_frame_counts, rng.uniform(0.8, 1.3)),
        np.median(voice.pitch),
    )
    contour = (interpolate_rows(voice.pitch, source_positions) - centre_pitch).clip(
        -7, 7
    ) * rng.uniform(1, 1.8)
    pitch = min(centre_pitch + rng.uniform(3, 11), 12 * np.log2(420)) + contour
    pitch += rng.uniform(0.3, 1.5) * generate_smooth_noise(len(contour), 10, rng)
    return synthesise_voice(voice, source_positions, pitch, rng.uniform(0, 0.7), rng)


def synthesise_espeak_speech(rng: Generator) -> Floats:
    """40 consecutive words of the GPL, spoken by the espeak-ng formant synthesiser."""
    words = Path("/usr/share/common-licenses/GPL-3").read_text().split()
    start = rng.integers(len(words) - 40)
    name = rng.choice(ESPEAK_VOICES) + rng.choice(ESPEAK_VARIANTS)
    options = ["-v", name, "-s", str(rng.integers(130, 210)), "-p", str(rng.integers(30, 75))]
    text = " ".join(words[start : start + 40]).encode()
    command = ["espeak-ng", "--stdout", *options]
    return decode_audio(
        BytesIO(subprocess.run(command, input=text, capture_output=True, check=True).stdout)
    )
