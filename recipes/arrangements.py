"""Passages of MIDI files, rearranged for fewer and other instruments, and rendered."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import mido
import numpy as np
from numpy.random import Generator
from packages import decode_audio

from linesift_reference.signals import RATE, Floats

PASSAGE_SECONDS, GAP_SECONDS = 12, 1
TICKS_PER_SECOND = 960  # at the default tempo and resolution
DRUM_CHANNEL = 9
# General MIDI program numbers.
LEAD_PROGRAMS = (
    21,
    22,
    26,
    27,
    29,
    30,
    40,
    41,
    42,
    56,
    57,
    59,
    60,
    *range(64, 76),
    *range(77, 82),
    110,
)
KEYBOARD_AND_GUITAR_PROGRAMS = (0, 0, 1, 2, 4, 5, 11, 16, 24, 24, 25, 25, 25, 26, 27, 28, 46, 105)
VOCAL_PROGRAMS = (52, 53, 54, 85, 91)
INSTRUMENTAL_PROGRAMS = [program for program in range(116) if program not in VOCAL_PROGRAMS]

Event = tuple[float, mido.Message]


def read_midi_events(path: Path) -> list[Event]:
    """The note and program events, or an empty list if the file's key signature is invalid."""
    try:
        messages = list(mido.MidiFile(path, clip=True))
    except mido.KeySignatureError:
        return []
    times = np.cumsum([message.time for message in messages])
    message_types = ("note_on", "note_off", "program_change")
    return [
        (time, message)
        for time, message in zip(times, messages, strict=True)
        if message.type in message_types
    ]


def arrange_passage(source_events: Sequence[Event], rng: Generator) -> list[Event]:
    """Arrange a random excerpt as a solo, for one keyboard or guitar, or for an ensemble."""
    tempo_ratio = rng.uniform(0.75, 1.25)
    transposition = int(rng.integers(-5, 6))
    texture_draw = rng.random()  # below 0.2: solo; above 0.7: keyboard or guitar
    start = rng.uniform(0, max(source_events[-1][0] - PASSAGE_SECONDS * tempo_ratio - 5, 0))
    notes = [
        ((time - start) / tempo_ratio, message)
        for time, message in source_events
        if message.type != "program_change"
    ]
    notes = [(time, message) for time, message in notes if 0 <= time < PASSAGE_SECONDS]
    original_programs = {
        message.channel: message.program
        for _, message in source_events
        if message.type == "program_change"
    }
    melodic_channels = [
        message.channel
        for _, message in notes
        if message.channel != DRUM_CHANNEL and message.note > 52
    ]
    if not melodic_channels:
        return arrange_passage(source_events, rng)
    lead_channel, active_channels = (
        int(rng.choice(melodic_channels)),
        sorted({message.channel for _, message in notes}),
    )
    keep_probability = 0 if texture_draw < 0.2 else rng.uniform(0.3, 1)
    programs = {
        channel: original_programs.get(channel, 0)
        for channel in active_channels
        if rng.random() < keep_probability
    }
    programs = {
        channel: program if program in INSTRUMENTAL_PROGRAMS else rng.choice(INSTRUMENTAL_PROGRAMS)
        for channel, program in programs.items()
    }
    programs[lead_channel] = rng.choice(
        LEAD_PROGRAMS if rng.random() < 0.7 else INSTRUMENTAL_PROGRAMS
    )
    is_keyboard_or_guitar = texture_draw > 0.7
    if is_keyboard_or_guitar:
        programs = dict.fromkeys(
            {*programs, lead_channel} - {DRUM_CHANNEL}, rng.choice(KEYBOARD_AND_GUITAR_PROGRAMS)
        )
    events: list[Event] = []
    for channel, program in programs.items():
        volume = 127 if channel == lead_channel else int(rng.integers(60, 110))
        events += build_channel_setup(channel, int(program), volume)
    for time, message in notes:
        if message.channel in programs:
            note = int(
                np.clip(message.note + transposition * (message.channel != DRUM_CHANNEL), 0, 127)
            )
            events.append((time + 0.01, message.copy(note=note)))
    if not is_keyboard_or_guitar and rng.random() < 0.7:
        onsets = [
            time
            for time, message in notes
            if message.channel == lead_channel and message.type == "note_on" and message.velocity
        ]
        events += generate_pitch_bends(lead_channel, np.array([0, *onsets]), rng)
    return events


def build_channel_setup(channel: int, program: int, volume: int) -> list[Event]:
    """Set the program, volume and pitch wheel of `channel`, and mute it after the passage."""
    return [
        (0, mido.Message("program_change", channel=channel, program=program)),
        (0, mido.Message("control_change", channel=channel, control=7, value=volume)),
        (0, mido.Message("pitchwheel", channel=channel, pitch=0)),
        (PASSAGE_SECONDS + 0.2, mido.Message("control_change", channel=channel, control=120)),
    ]


def generate_pitch_bends(channel: int, onsets: Floats, rng: Generator) -> list[Event]:
    """Pitch wheel events every 10 ms: random slides into the notes at `onsets`, and vibrato."""
    times = np.arange(0, PASSAGE_SECONDS, 0.01)
    note_indices = np.searchsorted(onsets, times, "right") - 1
    note_elapsed_seconds = times - onsets[note_indices]
    slide_semitones = rng.uniform(-2, 0.5, len(onsets)) * (
        rng.random(len(onsets)) < rng.uniform(0, 0.6)
    )
    vibrato = rng.uniform(0, 0.4) * np.sin(2 * np.pi * rng.uniform(4.5, 7) * times)
    semitones = slide_semitones[note_indices] * np.exp(
        -note_elapsed_seconds / 0.06
    ) + vibrato * np.minimum(note_elapsed_seconds / 0.3, 1)
    wheel_values = (4096 * semitones).clip(-8192, 8191).astype(int).tolist()
    return [
        (time, mido.Message("pitchwheel", channel=channel, pitch=pitch))
        for time, pitch in zip(times, wheel_values, strict=True)
    ]


def render_passages(passages: Sequence[Sequence[Event]], sound_font_path: Path) -> list[Floats]:
    track, previous_tick = mido.MidiTrack(), 0
    for index, events in enumerate(passages):
        for time, message in sorted(events, key=lambda event: event[0]):
            tick = round((index * (PASSAGE_SECONDS + GAP_SECONDS) + time) * TICKS_PER_SECOND)
            track.append(message.copy(skip_checks=True, time=tick - previous_tick))
            previous_tick = tick
    with TemporaryDirectory() as temporary_directory:
        midi_path, wav_path = (
            Path(temporary_directory, "score.mid"),
            Path(temporary_directory, "sound.wav"),
        )
        mido.MidiFile(tracks=[track]).save(midi_path)
        options = ["-niq", "-r", "22050", "-O", "float", "-C", "0", "-F", wav_path]
        subprocess.run(
            ["fluidsynth", *options, sound_font_path, midi_path], check=True, capture_output=True
        )
        samples = decode_audio(wav_path)
    starts = np.arange(len(passages)) * (PASSAGE_SECONDS + GAP_SECONDS) * RATE
    return [samples[start : start + PASSAGE_SECONDS * RATE] for start in starts]
