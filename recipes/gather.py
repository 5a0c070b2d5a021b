"""Gathers and makes the audio that trains the stock nets.

    python recipes/gather.py CORPUS/train.tsv HARPER_LABELS/train.tsv HARPER audio

writes audio/list.tsv, which includes the corpus, and audio/legs.tsv for the real telephone legs.
It needs Debian 12 with fluidsynth and espeak-ng, and the packages in recipes/requirements.txt.
A stage that has finished is not run again.
"""

import argparse
import csv
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import arrangements
import numpy as np
import packages
import songwriting
import soundfile
import voices
from numpy.random import Generator
from pauses import detect_speech_spans
from tqdm import tqdm

from linesift.corpus import read_clips
from linesift_reference.clips import Clip, Span
from linesift_reference.model.labels import MUSIC, NOISE, SONG, SPEECH, TONE
from linesift_reference.signals import RATE, Floats
from linesift_reference.simulation.filters import apply_fir, draw_room_response
from linesift_reference.simulation.levels import NOMINAL_LEVEL, mix_at_snr, scale_to_level
from linesift_reference.simulation.sounds import UNACCOMPANIED_STYLE
from linesift_reference.simulation.tones import synthesise_tone

SINGER_COUNT, AMATEUR_COUNT, TALKER_COUNT, EXPRESSIVE_COUNT, ESPEAK_COUNT = (
    500,
    400,
    700,
    350,
    40,
)  # clips
PASSAGE_COUNT, SONG_COUNT, INSTRUMENTAL_COUNT = 180, 200, 70  # clips for each sound font
VARIANT_COUNT = 3  # of each real singer
VOICE_SOURCE_LENGTH = 10 * RATE
WORDS_STYLE, HESITANT_STYLE = "lone words", "hesitant"

# Harper Valley legs in the corpus whose speakers are not in that corpus's training list.
EXCLUDED_GROUPS = ("hvb-agent_0ec40e7af4444ad5", "hvb-caller_07f1aea52b304074")


class Item(NamedTuple):
    label: str
    group: str
    style: str
    samples: Floats
    spans: Sequence[Span] = ()


def make_rng(name: str) -> Generator:
    return np.random.default_rng(zlib.crc32(name.encode()))


def concatenate_into_clips(sounds: Iterable[Floats], seconds: float = 60) -> Iterator[Floats]:
    """At one level, end to end, in clips of about `seconds`."""
    samples = np.concatenate(
        [scale_to_level(sound - sound.mean(), NOMINAL_LEVEL) for sound in sounds if sound.any()]
    )
    yield from np.array_split(samples, max(1, round(len(samples) / RATE / seconds)))


def read_training_clips(corpus_list: Path) -> list[Clip]:
    return [clip for clip in read_clips(corpus_list) if clip.group not in EXCLUDED_GROUPS]


def read_corpus_items(cache_directory: Path, corpus_list: Path) -> Iterator[Item]:
    for clip in read_training_clips(corpus_list):
        spans = clip.spans if len(clip.spans) > 1 else ()
        yield Item(clip.spans[0].label, clip.group, clip.style, clip.samples, spans)


def read_package_items(cache_directory: Path, corpus_list: Path) -> Iterator[Item]:
    for package in packages.MUSIC:
        for samples in packages.draw_music_excerpts(cache_directory, package, make_rng(package)):
            yield Item(MUSIC, package, "game", samples)
    for package, pattern in (*packages.LOOPS.items(), *packages.BEATS.items()):
        for loop in packages.read_sounds(cache_directory, package, pattern):
            yield Item(MUSIC, package, "loop", np.resize(loop, 14 * RATE))
    for package, pattern in packages.NOISE.items():
        for samples in concatenate_into_clips(
            packages.read_sounds(cache_directory, package, pattern)
        ):
            yield Item(NOISE, f"{package}-effects", "", samples)
    for group, lines in packages.read_dialogue(cache_directory).items():
        yield from (
            Item(SPEECH, group, "acted", samples) for samples in concatenate_into_clips(lines)
        )
    for group, words in packages.read_words(cache_directory).items():
        padded_words = [np.pad(word, (0, RATE // 4)) for word in words]
        yield from (
            Item(SPEECH, group, WORDS_STYLE, samples)
            for samples in concatenate_into_clips(padded_words)
        )


def render_midi_items(cache_directory: Path, corpus_list: Path) -> Iterator[Item]:
    # Training makes its own tones, once the class is there.
    yield Item(TONE, "made-tones", "made", synthesise_tone(10 * RATE, make_rng("tone")))
    paths = [
        path
        for source in packages.MIDI.items()
        for path in packages.find_package_files(cache_directory, *source)
    ]
    pieces = [piece for path in paths if (piece := arrangements.read_midi_events(path))]
    for package, pattern in packages.SOUND_FONTS.items():
        font = packages.find_package_files(cache_directory, package, pattern)[0]
        rng = make_rng(package)
        passages = [
            arrangements.arrange_passage(pieces[rng.integers(len(pieces))], rng)
            for _ in range(PASSAGE_COUNT)
        ]
        for index, samples in enumerate(arrangements.render_passages(passages, font)):
            yield Item(MUSIC, f"{package}-{index % 3}", "MIDI", samples)


def generate_voices(clips: Sequence[Clip], rng: Generator) -> Iterator[voices.Voice]:
    """Endless: analyses random excerpts of the speech in `clips`."""
    speech = [c.samples for c in clips if c.spans[0].label == SPEECH and len(c.samples) > 5 * RATE]
    while True:
        samples = speech[rng.integers(len(speech))]
        start = rng.integers(max(len(samples) - VOICE_SOURCE_LENGTH, 1))
        if voice := voices.analyse_voice(samples[start : start + VOICE_SOURCE_LENGTH]):
            yield voice


def synthesise_voice_items(cache_directory: Path, corpus_list: Path) -> Iterator[Item]:
    rng, clips = make_rng("voices"), read_training_clips(corpus_list)
    for index, voice in zip(range(TALKER_COUNT), generate_voices(clips, rng), strict=False):
        yield Item(
            SPEECH,
            f"made-talker-{index % 50}",
            "made",
            voices.synthesise_conversational_speech(voice, rng),
        )
        if index < SINGER_COUNT:
            vocals = voices.synthesise_singing(
                voice,
                songwriting.compose_song(rng).melody,
                arrangements.PASSAGE_SECONDS,
                voices.TRAINED_STYLE,
                rng,
            )
            yield Item(SONG, f"made-singer-{index % 4}", UNACCOMPANIED_STYLE, vocals)
    for clip in clips:
        if clip.style == UNACCOMPANIED_STYLE and (voice := voices.analyse_voice(clip.samples)):
            for _ in range(VARIANT_COUNT):
                group = f"varied-{clip.group.partition('-')[0]}"  # one for each collection
                yield Item(
                    SONG, group, UNACCOMPANIED_STYLE, voices.synthesise_singer_variant(voice, rng)
                )
    for index in range(ESPEAK_COUNT):
        yield Item(SPEECH, f"espeak-{index % 4}", "made", voices.synthesise_espeak_speech(rng))


def synthesise_amateur_items(cache_directory: Path, corpus_list: Path) -> Iterator[Item]:
    rng = make_rng("amateurs")
    for index, voice in zip(
        range(AMATEUR_COUNT), generate_voices(read_training_clips(corpus_list), rng), strict=False
    ):
        melody = songwriting.compose_song(rng).melody
        vocals = voices.synthesise_singing(
            voice, melody, arrangements.PASSAGE_SECONDS, voices.AMATEUR_STYLE, rng
        )
        yield Item(SONG, f"made-amateur-{index % 4}", UNACCOMPANIED_STYLE, vocals)


def synthesise_expressive_items(cache_directory: Path, corpus_list: Path) -> Iterator[Item]:
    """Talk that could be taken for singing."""
    rng = make_rng("expressive")
    for index, voice in zip(
        range(EXPRESSIVE_COUNT),
        generate_voices(read_training_clips(corpus_list), rng),
        strict=False,
    ):
        yield Item(
            SPEECH,
            f"made-hesitant-{index % 16}",
            HESITANT_STYLE,
            voices.synthesise_hesitant_speech(voice, rng),
        )
        yield Item(
            SPEECH,
            f"made-tonal-{index % 6}",
            WORDS_STYLE,
            voices.synthesise_level_tone_words(voice, rng),
        )
        if index % 2:
            yield Item(
                SPEECH,
                f"made-excited-{index % 9}",
                "made",
                voices.synthesise_excited_speech(voice, rng),
            )


def synthesise_song_items(cache_directory: Path, corpus_list: Path) -> Iterator[Item]:
    """Songs vocals in key and in time, and the same kind of music without a singer."""
    rng = make_rng("songs")
    singers = generate_voices(read_training_clips(corpus_list), rng)
    for package, pattern in packages.SOUND_FONTS.items():
        songs = [songwriting.compose_song(rng) for _ in range(SONG_COUNT + INSTRUMENTAL_COUNT)]
        scores = [
            songwriting.arrange_song(song, index >= SONG_COUNT, rng)
            for index, song in enumerate(songs)
        ]
        backings = arrangements.render_passages(
            scores, packages.find_package_files(cache_directory, package, pattern)[0]
        )
        for index, (song, backing) in enumerate(zip(songs, backings, strict=True)):
            if index >= SONG_COUNT:
                yield Item(MUSIC, f"{package}-songs", "MIDI", backing)
                continue
            vocals = voices.synthesise_singing(
                next(singers), song.melody, arrangements.PASSAGE_SECONDS, voices.TRAINED_STYLE, rng
            )
            if rng.random() < 0.5:
                vocals = apply_fir(
                    vocals, draw_room_response(rng, rng.uniform(0.4, 1.4), rng.uniform(8, 22))
                )
            entry = song.melody[0].start
            spans = (Span(0, entry, MUSIC), Span(entry, arrangements.PASSAGE_SECONDS, SONG))
            mixed = mix_at_snr(vocals, backing, rng.uniform(-1, 13))
            yield Item(SONG, f"made-song-{package}-{index % 2}", "made", mixed, spans)


def write_items(items: Iterable[Item], directory: Path) -> Iterator[tuple[str, ...]]:
    directory.mkdir(parents=True, exist_ok=True)
    for index, item in enumerate(tqdm(items, directory.name, unit=" clips")):
        if (peak := np.abs(item.samples).max(initial=0)) < 1e-4:
            continue
        path, samples, spans = (
            directory / f"{index:04}.flac",
            item.samples * (0.9 / peak),
            item.spans,
        )
        # Silero misses many a lone syllable and held vowel.
        if item.label == SPEECH and item.style not in (WORDS_STYLE, HESITANT_STYLE):
            spans = detect_speech_spans(samples)
            if not spans:
                continue
        soundfile.write(path, samples, RATE)
        if spans:
            lines = (f"{start:.3f}\t{end:.3f}\t{label}\n" for start, end, label in spans)
            path.with_suffix(".txt").write_text("".join(lines))
        yield f"{directory.name}/{path.name}", item.label, item.group, item.style


def write_harper_list(source_list: Path, corpus_directory: Path, output_path: Path) -> None:
    """Copies the list of labelled legs, with each path resolved against `corpus_directory`."""
    with source_list.open(newline="") as source, output_path.open("w", newline="") as output:
        reader = csv.DictReader(source, delimiter="\t")
        writer = csv.DictWriter(output, reader.fieldnames or [], delimiter="\t")
        writer.writeheader()
        writer.writerows(row | {"file": corpus_directory.resolve() / row["file"]} for row in reader)


STAGES = {
    "corpus": read_corpus_items,
    "recordings": read_package_items,
    "midi": render_midi_items,
    "voices": synthesise_voice_items,
    "amateurs": synthesise_amateur_items,
    "expressive": synthesise_expressive_items,
    "songs": synthesise_song_items,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus_list", type=Path)
    parser.add_argument("harper_list", type=Path, help="labels of the Harper Valley training legs")
    parser.add_argument("harper_directory", type=Path, help="a clone of the Harper Valley corpus")
    parser.add_argument("output_directory", type=Path)
    args = parser.parse_args()
    cache_directory = args.output_directory / "packages"
    cache_directory.mkdir(parents=True, exist_ok=True)
    write_harper_list(args.harper_list, args.harper_directory, args.output_directory / "legs.tsv")
    list_text = "file\tclass\tgroup\tstyle\n"
    for name, generate_items in STAGES.items():
        rows_path = args.output_directory / f"{name}.rows"
        if not rows_path.exists():
            items = generate_items(cache_directory, args.corpus_list)
            rows = list(write_items(items, args.output_directory / name))
            with rows_path.open("w", newline="") as file:
                csv.writer(file, delimiter="\t").writerows(rows)
        list_text += rows_path.read_text()
    (args.output_directory / "list.tsv").write_text(list_text)


if __name__ == "__main__":
    main()
