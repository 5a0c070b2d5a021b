"""Simple random songs: a melody over guitar or piano chords, with optional bass, drums and pad."""

from collections.abc import Iterator
from typing import NamedTuple

import mido
import numpy as np
from arrangements import (
    DRUM_CHANNEL,
    KEYBOARD_AND_GUITAR_PROGRAMS,
    LEAD_PROGRAMS,
    PASSAGE_SECONDS,
    Event,
    build_channel_setup,
    generate_pitch_bends,
)
from numpy.random import Generator

SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10))
CHORD_ROOTS = (0, 0, 0, 3, 3, 4, 4, 5, 5, 1, 2)  # scale degrees, weighted as in popular songs
MELODY_STEPS = (-3, -2, -1, -1, -1, 0, 0, 0, 0, 1, 1, 1, 2, 3)
BASS_PROGRAMS = (32, 33, 34, 35, 38)  # General MIDI
PAD_PROGRAMS = (16, 18, 19, 21, 48, 49, 89)
KICK, SNARE, HI_HAT = 36, 38, 42
CHORD_CHANNEL, BASS_CHANNEL, PAD_CHANNEL, LEAD_CHANNEL = range(4)


class Note(NamedTuple):
    start: float  # seconds
    end: float
    pitch: int  # MIDI


class Song(NamedTuple):
    eighth_seconds: float
    eighths_per_bar: int
    chords: list[list[int]]  # one triad per bar
    melody: list[Note]


def compose_song(rng: Generator) -> Song:
    eighth_seconds, eighths_per_bar = 30 / rng.uniform(80, 175), int(rng.choice([8, 8, 8, 6]))
    scale, key = SCALES[rng.integers(len(SCALES))], int(rng.integers(46, 58))
    roots = np.resize(
        rng.choice(CHORD_ROOTS, 4), int(PASSAGE_SECONDS / eighth_seconds / eighths_per_bar) + 1
    )

    def degree_to_pitch(degree: int) -> int:
        return int(key + 12 * (degree // 7) + scale[degree % 7])

    length_probabilities = rng.dirichlet([12, 5, 1.2, 0.8])
    melody, position, degree = [], int(rng.integers(1, 3)), 9
    while position * eighth_seconds < PASSAGE_SECONDS - 0.3:
        phrase_end = position + rng.integers(eighths_per_bar, 2 * eighths_per_bar + 1)
        while position < phrase_end and position * eighth_seconds < PASSAGE_SECONDS - 0.3:
            length = int(rng.choice([1, 2, 3, 4], p=length_probabilities))
            length += int(rng.integers(3)) * (position + length >= phrase_end)
            degree = int(np.clip(degree + rng.choice(MELODY_STEPS), 5, 13))
            if position % 2 == 0 and (degree - roots[position // eighths_per_bar]) % 7 not in (
                0,
                2,
                4,
            ):
                degree -= 1  # move to a chord tone
            melody.append(
                Note(
                    position * eighth_seconds,
                    (position + length) * eighth_seconds,
                    degree_to_pitch(degree),
                )
            )
            position += length
        position += int(rng.integers(1, 4))  # rest between phrases
    chords = [[degree_to_pitch(root + step) for step in (0, 2, 4)] for root in roots]
    return Song(eighth_seconds, eighths_per_bar, chords, melody)


def _generate_strummed_notes(song: Song, rng: Generator) -> Iterator[Note]:
    strokes = np.union1d(
        [0], np.flatnonzero(rng.random(song.eighths_per_bar) < rng.uniform(0.2, 1))
    )
    sustain, string_delay_seconds = rng.choice([0.4, 1, 1]), rng.uniform(0, 0.012)
    for index, chord in enumerate(song.chords):
        strings = [*chord, *(note + 12 for note in chord[: rng.integers(1, 4)])]
        for stroke, length in zip(
            strokes, np.diff(strokes, append=song.eighths_per_bar), strict=True
        ):
            start = (index * song.eighths_per_bar + stroke) * song.eighth_seconds
            for string_index, note in enumerate(strings[::-1] if stroke % 2 else strings):
                yield Note(
                    start + string_index * string_delay_seconds,
                    start + sustain * length * song.eighth_seconds,
                    note,
                )


def _generate_picked_notes(song: Song, rng: Generator) -> Iterator[Note]:
    pattern = [0, *rng.integers(1, 6, song.eighths_per_bar - 1)]
    for index, chord in enumerate(song.chords):
        for position, string in enumerate(pattern, index * song.eighths_per_bar):
            end = min(position + 3, (index + 1) * song.eighths_per_bar) * song.eighth_seconds
            yield Note(
                position * song.eighth_seconds, end, chord[string % 3] + 12 * int(string // 3)
            )


def arrange_song(song: Song, is_instrumental: bool, rng: Generator) -> list[Event]:
    """The MIDI accompaniment. If `is_instrumental`, it includes the melody with probability 0.7."""
    bar_seconds, beat_seconds = song.eighths_per_bar * song.eighth_seconds, 2 * song.eighth_seconds
    beat_indices = range(int(PASSAGE_SECONDS / beat_seconds))
    generate_chord_notes = (
        _generate_strummed_notes if rng.random() < 0.65 else _generate_picked_notes
    )
    parts = {
        CHORD_CHANNEL: (
            rng.choice(KEYBOARD_AND_GUITAR_PROGRAMS),
            list(generate_chord_notes(song, rng)),
        )
    }
    if rng.random() < 0.5:
        roots = [song.chords[2 * index // song.eighths_per_bar][0] - 12 for index in beat_indices]
        notes = [
            Note(index * beat_seconds, (index + 0.9) * beat_seconds, roots[index])
            for index in beat_indices
        ]
        parts[BASS_CHANNEL] = rng.choice(BASS_PROGRAMS), notes
    if rng.random() < 0.4:
        kick_and_snare_notes = [
            Note(i * beat_seconds, (i + 0.2) * beat_seconds, SNARE if i % 2 else KICK)
            for i in beat_indices
        ]
        hi_hat_notes = [
            Note(i * beat_seconds / 2, (i + 0.4) * beat_seconds / 2, HI_HAT)
            for i in range(2 * len(beat_indices))
        ]
        parts[DRUM_CHANNEL] = 0, kick_and_snare_notes + hi_hat_notes
    if rng.random() < 0.2:
        pad_notes = [
            Note(i * bar_seconds, (i + 1) * bar_seconds, n + 12)
            for i, c in enumerate(song.chords)
            for n in c
        ]
        parts[PAD_CHANNEL] = rng.choice(PAD_PROGRAMS), pad_notes
    events = []
    if is_instrumental and rng.random() < 0.7:
        parts[LEAD_CHANNEL] = rng.choice(LEAD_PROGRAMS), song.melody
        events += generate_pitch_bends(
            LEAD_CHANNEL, np.array([0, *(note.start for note in song.melody)]), rng
        )
    for channel, (program, notes) in parts.items():
        volume = 127 if channel == LEAD_CHANNEL else int(rng.integers(65, 110))
        events += build_channel_setup(channel, int(program), volume)
        for start, end, pitch in (note for note in notes if note.start < PASSAGE_SECONDS):
            note_on = mido.Message(
                "note_on", channel=channel, note=pitch, velocity=int(rng.integers(60, 105))
            )
            events += [
                (start + 0.01, note_on),
                (min(max(end, start + 0.02), PASSAGE_SECONDS), note_on.copy(velocity=0)),
            ]
    return events
