"""Composes the benchmark's three test sets as WAV files with Audacity labels.

Do not change the output: every published metric depends on it.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import line
import numpy as np
import soundfile
import sources
from numpy.random import Generator
from scipy import ndimage

from linesift_reference.clips import Span
from linesift_reference.model.labels import MUSIC, NOISE, SONG, SPEECH, TONE
from linesift_reference.signals import HOP, RATE, Floats

CALL_COUNT, LEG_COUNT = 36, 24
DURATION_SECONDS = 60  # minimum length of a call or a leg
CODECS = ("ULAW", "ALAW", "GSM610", "ULAW", "G723_1")  # 5 is coprime to the 6 voices
MIN_PAUSE_FRAMES = 20  # a shorter gap is labelled as speech
MIN_WORD_FRAMES = 20  # a shorter sound is a breath or a click
MAX_PHRASE_SAMPLES = 6 * RATE


class Timeline:
    """A concatenation of audio blocks, with their labelled spans."""

    def __init__(self) -> None:
        self.blocks: list[Floats] = []
        self.spans: list[Span] = []
        self.seconds = 0.0

    def append(self, samples: Floats, spans: Sequence[Span] = ()) -> None:
        self.spans += (
            Span(self.seconds + start, self.seconds + end, label) for start, end, label in spans
        )
        self.blocks.append(samples)
        self.seconds += len(samples) / RATE

    def append_pause(self, seconds: float) -> None:
        self.append(np.zeros(_to_sample_count(seconds)))

    @property
    def samples(self) -> Floats:
        return np.concatenate(self.blocks)


def build_test_sets(output_directory: Path, seed: int) -> None:
    voices = [
        [phrase for recording in recordings for phrase in _split_into_phrases(recording)]
        for recordings in sources.load_voices().values()
    ]
    tracks = {MUSIC: sources.load_music(), SONG: sources.load_songs()}
    for index, voice, codec in zip(range(CALL_COUNT), cycle(voices), cycle(CODECS)):
        rng = np.random.default_rng([seed, 0, index])
        call = _compose_call(voice, tracks, rng)
        noisy_samples = call.samples + line.generate_hiss(
            len(call.samples), rng.uniform(-70, -50), rng
        )
        _write_recording(
            output_directory / f"calls/call{index:02}",
            line.apply_codec(noisy_samples, codec),
            call.spans,
        )
    for index, voice, codec in zip(range(LEG_COUNT), cycle(voices), cycle(CODECS)):
        rng = np.random.default_rng([seed, 1, index])
        leg = _compose_leg(voice, rng)
        generate_noise = line.generate_hum if rng.random() < 0.3 else line.generate_hiss
        noisy_samples = leg.samples + generate_noise(len(leg.samples), rng.uniform(-72, -42), rng)
        _write_recording(
            output_directory / f"legs/leg{index:02}",
            line.apply_codec(noisy_samples, codec),
            _label_pauses(leg),
        )
    rng = np.random.default_rng([seed, 2])
    for label, tracks_by_name in tracks.items():
        for name, track in tracks_by_name.items():
            _write_recording(
                output_directory / f"hold/{name}",
                line.simulate_hold_channel(track, rng),
                _label_whole_clip(track, label),
            )


def _compose_call(
    voice: Sequence[Timeline], tracks: Mapping[str, Mapping[str, Floats]], rng: Generator
) -> Timeline:
    """Compose turns of 4 to 12 s, each with a random room and handset. Pauses are unlabelled."""
    call = Timeline()
    while call.seconds < DURATION_SECONDS:
        label = str(rng.choice([SPEECH, SPEECH, MUSIC, SONG]))
        seconds, turn = rng.uniform(4, 12), Timeline()
        if label == SPEECH:
            while turn.seconds < seconds:
                phrase = voice[rng.integers(len(voice))]
                turn.append(phrase.samples, phrase.spans)
                turn.append_pause(rng.uniform(0.1, 0.5))
        else:
            track = tracks[label][rng.choice(list(tracks[label]))]
            start = rng.integers(10 * RATE, len(track) - 22 * RATE)  # excludes the fades
            excerpt = track[start : start + _to_sample_count(seconds)]
            turn.append(excerpt, _label_whole_clip(excerpt, label))
        channel_output = line.apply_handset_response(line.add_reverberation(turn.samples, rng), rng)
        call.append(line.scale_to_level(channel_output, rng.uniform(-34, -20)), turn.spans)
    return call


def _compose_leg(voice: Sequence[Timeline], rng: Generator) -> Timeline:
    """Compose one side of a call: phrases and, with probability 0.1, beeps, between pauses."""
    leg, level_dbov = Timeline(), rng.uniform(-32, -20)
    leg.append_pause(rng.uniform(0.1, 2))
    while leg.seconds < DURATION_SECONDS:
        if rng.random() < 0.1:
            times = np.arange(_to_sample_count(rng.uniform(0.2, 0.6))) / RATE
            sound = np.sin(2 * np.pi * rng.uniform(400, 2000) * times)
            spans = _label_whole_clip(sound, TONE)
        else:
            phrase = voice[rng.integers(len(voice))]
            sound, spans = phrase.samples, phrase.spans
        leg.append(line.scale_to_level(sound, level_dbov + rng.uniform(-4, 4)), spans)
        leg.append_pause(rng.uniform(0.3, 4.5))
    leg.blocks = [line.apply_handset_response(leg.samples, rng)]
    return leg


def _split_into_phrases(recording: Floats) -> list[Timeline]:
    """Split a clean `recording` at its pauses, and label the speech by an energy threshold."""
    frames = line.apply_band_pass(recording)[: len(recording) // HOP * HOP].reshape(-1, HOP)
    levels_db = 10 * np.log10(np.mean(np.square(frames), axis=1) + 1e-12)
    threshold_db = np.percentile(levels_db, 5) + 8
    is_active = np.pad(
        levels_db > np.clip(threshold_db, levels_db.max() - 35, levels_db.max() - 25),
        MIN_PAUSE_FRAMES,
    )
    is_active = ndimage.binary_closing(is_active, np.ones(MIN_PAUSE_FRAMES))
    is_active = ndimage.binary_opening(is_active, np.ones(MIN_WORD_FRAMES))
    phrases = []
    for start, end in np.flatnonzero(np.diff(is_active)).reshape(-1, 2) + 1 - MIN_PAUSE_FRAMES:
        # Include the low-level onset and decay in the audio, but not in the span.
        padded_start, padded_end = max(start - 5, 0), min(end + 10, len(frames))
        if (padded_end - padded_start) * HOP <= MAX_PHRASE_SAMPLES:
            phrases.append(Timeline())
            span = Span(
                (start - padded_start) * HOP / RATE, (end - padded_start) * HOP / RATE, SPEECH
            )
            phrases[-1].append(
                recording[padded_start * HOP : padded_end * HOP] - recording.mean(), [span]
            )
    return phrases


def _label_pauses(leg: Timeline) -> list[Span]:
    edges = [0, *(time for span in leg.spans for time in span[:2]), leg.seconds]
    pauses = [Span(start, end, NOISE) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return sorted(leg.spans + pauses)


def _label_whole_clip(samples: Floats, label: str) -> list[Span]:
    return [Span(0, len(samples) / RATE, label)]


def _to_sample_count(seconds: float) -> int:
    """Convert `seconds` to a sample count, rounded to a multiple of HOP."""
    return round(seconds * RATE / HOP) * HOP


def _write_recording(stem: Path, samples: Floats, spans: Sequence[Span]) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(f"{stem}.wav", samples, RATE, "PCM_16")
    Path(f"{stem}.txt").write_text(
        "".join(f"{start:.2f}\t{end:.2f}\t{name}\n" for start, end, name in spans)
    )
