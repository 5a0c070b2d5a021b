"""Recordings from Debian's free packages."""

import io
import struct
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import soundfile
import soxr
from numpy.random import Generator

from linesift_reference.signals import RATE, Floats

MUSIC = {  # package: its instrumental tracks
    "adonthell-data": "audio/*.ogg",
    "amoebax-data": "music/*",
    "ardentryst": "Music/*",
    "asc-music": "music/*",
    "berusky2-data": "music/*",
    "btanks-data": "tunes/*",
    "colobot-common-sounds": "music/*",
    "drascula-music": "audio/*",
    "fillets-ng-data": "music/*",
    "flare-game": "music/*",
    "freecol": "music/default/*",
    "freedink-data": "Sound/*.ogg",
    "freedroidrpg-data": "music/*",
    "freeorion-data": "sound/*.ogg",
    "fretsonfire-songs-sectoid": "sectoid/*/*",
    "gigalomania-data": "music/*",
    "hedgewars-data": "Music/*",
    "hex-a-hop-data": "hex-a-hop/*",
    "lomiri-sounds": "ringtones/*",
    "lordsawar-data": "music/*",
    "miceamaze": "music/*",
    "naev-data": "music/*",
    "nexuiz-music": "*.pk3",
    "openclonk-data": "Music.ocg/*",
    "plee-the-bear-data": "music/*",
    "pushover-data": "themes/*",
    "singularity-music": "music/*",
    "starfighter-data": "music/*",
    "supertux-data": "music/*/*",
    "supertuxkart-data": "music/*",
    "trackballs-data": "music/*",
    "unknown-horizons": "music/*",
    "warmux-data": "ingame/*",
    "wesnoth-1.16-music": "music/*",
    "widelands-data": "music/*",
    "wizznic-data": "music/*",
    "zaz-data": "zaz/mus*",
}
EXCLUDED_TRACKS = (  # a song, two alarms, and two that the tests use
    "track31.ogg", "Alarm clock.ogg", "Alarm synth.ogg", "Melody piano.ogg", "Mangoré.ogg",
)  # fmt: skip
LOOPS = {"sonic-pi-samples": "samples/loop_*", "lmms-common": "samples/b*s/*loop*"}
BEATS = {"lmms-common": "samples/beats/*"}
NOISE = {
    "berusky2-data": "sound/sound/*",
    "colobot-common-sounds": "sounds/*",
    "flare-game": "environment/*",
    "naev-data": "sounds/*",
    "tuxpaint-stamps-default": "animals/**/*.ogg",
}
MIDI = {"openttd-openmsx": "*.mid", "simutrans-data": "*.mid"}
SOUND_FONTS = {
    "fluid-soundfont-gm": "FluidR3_GM.sf2",
    "musescore-general-soundfont-small": "*.sf3",
    "timgm6mb-soundfont": "TimGM6mb.sf2",
}
DRASCULA = ("drascula", "drascula-italian", "drascula-spanish")
WORDS = {
    "klettres-data": "klettres/*/*/*",
    "ktuberling-data": "sounds/*/*",
}  # a directory a language
FILLETS, QUEEN = "fillets-ng-data-cs", "flight-of-the-amazon-queen"
SUFFIXES = (".flac", ".mp3", ".ogg", ".opus", ".wav")
EXCERPT_SECONDS, MAX_EXCERPT_COUNT = 20.0, 3  # seconds, and the most from one track


def find_package_files(cache_directory: Path, package: str, pattern: str) -> list[Path]:
    """Downloads and unpacks the package the first time. Nothing is installed."""
    if not (cache_directory / package).exists():
        subprocess.run(["apt-get", "download", package], cwd=cache_directory, check=True)
        (archive,) = cache_directory.glob(f"{package}_*.deb")
        subprocess.run(["dpkg-deb", "-x", archive, cache_directory / "partial"], check=True)
        (cache_directory / "partial").rename(cache_directory / package)
        archive.unlink()
    paths = (cache_directory / package).rglob(pattern)
    return sorted(path for path in paths if path.is_file() and not path.is_symlink())


def convert_to_8khz_mono(samples: Floats, rate: int) -> Floats:
    return soxr.resample(samples.reshape(len(samples), -1).mean(axis=1), rate, RATE)


def decode_audio(source: Path | io.BytesIO) -> Floats:
    return convert_to_8khz_mono(*soundfile.read(source, dtype="float32"))


def read_sounds(cache_directory: Path, package: str, pattern: str) -> list[Floats]:
    """Tux Paint's spoken descriptions, which lie among its sounds, are left out."""
    paths = find_package_files(cache_directory, package, pattern)
    return [decode_audio(p) for p in paths if p.suffix in SUFFIXES and "_desc" not in p.name]


def draw_music_excerpts(cache_directory: Path, package: str, rng: Generator) -> Iterator[Floats]:
    for track in _iterate_tracks(find_package_files(cache_directory, package, MUSIC[package])):
        with soundfile.SoundFile(track) as file:
            frame_count = min(int(EXCERPT_SECONDS * file.samplerate), file.frames)
            count = min(MAX_EXCERPT_COUNT, file.frames // frame_count) * (
                file.frames > 6 * file.samplerate
            )
            for part in range(count):
                file.seek(
                    file.frames // count * part
                    + rng.integers(file.frames // count - frame_count + 1)
                )
                yield convert_to_8khz_mono(file.read(frame_count, dtype="float32"), file.samplerate)


def _iterate_tracks(paths: list[Path]) -> Iterator[Path | io.BytesIO]:
    for path in paths:
        if path.suffix == ".pk3":
            with ZipFile(path) as archive:
                names = sorted(name for name in archive.namelist() if name.endswith(".ogg"))
                yield from (io.BytesIO(archive.read(name)) for name in names)
        elif path.suffix in SUFFIXES and path.name not in EXCLUDED_TRACKS:
            yield path


def read_dialogue(cache_directory: Path) -> dict[str, list[Floats]]:
    """The acted lines of three games, grouped by character or scene as far as names tell."""
    lines = defaultdict(list)
    for package in DRASCULA:
        for path in find_package_files(cache_directory, package, "*.ALS"):
            character = path.stem[0] if path.stem[0] in "BEIPT" else "main"
            lines[f"{package}-{character}"].append(_decode_unsigned_pcm(path.read_bytes()))
    for path in find_package_files(cache_directory, FILLETS, "cs/*.ogg"):
        fish = [part for part in path.stem.split("-") if part in ("m", "v")]
        if fish:  # the other voices are mostly processed, or no speech
            lines[f"{FILLETS}-{fish[0]}-{path.stem[0] < 'm':d}"].append(decode_audio(path))
    for name, content in _read_queen_archive(
        find_package_files(cache_directory, QUEEN, "queen.1c")[0].read_bytes()
    ):
        character = "joe" if name[6] == "J" else name[:2]
        lines[f"{QUEEN}-{character}"].append(decode_audio(io.BytesIO(content)))
    return lines


def read_words(cache_directory: Path) -> dict[str, list[Floats]]:
    """Lone letters, syllables and words, grouped by language, which is mostly one talker."""
    groups = defaultdict(list)
    for package, pattern in WORDS.items():
        for path in find_package_files(cache_directory, package, pattern):
            if path.suffix in SUFFIXES:
                language = path.parts[-pattern.count("*")].partition("@")[0]
                groups[f"{package.removesuffix('-data')}-{language}"].append(decode_audio(path))
    return groups


def _decode_unsigned_pcm(content: bytes) -> Floats:
    return convert_to_8khz_mono(
        np.frombuffer(content, np.uint8).astype(np.float32) / 128 - 1, 11025
    )


def _read_queen_archive(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """A table of names, offsets and sizes; lines of dialogue are MP3, and named by scene."""
    (count,) = struct.unpack_from(">H", archive, 13)
    for entry, offset, size in struct.iter_unpack(">12sxII", archive[15 : 15 + 21 * count]):
        name = entry.rstrip(b"\0").decode()
        if name.endswith(".SB") and len(name) == 11 and name[:4].isdigit() and size > 2000:
            yield name, archive[offset : offset + size]
