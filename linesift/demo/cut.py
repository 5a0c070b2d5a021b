"""Builds call.wav from three Debian packages; CREDITS.md names the artists.

apt-get install asterisk-core-sounds-en-wav asterisk-moh-opsound-wav marsshooter-data
python linesift/demo/cut.py [ROOT]
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from linesift.audio.reader import read_channels
from linesift_reference.signals import RATE, Floats, to_floats

PROMPT_DIRECTORY = "usr/share/asterisk/sounds/en_US_f_Allison"
TURNS = (  # file, start and end in seconds
    (f"{PROMPT_DIRECTORY}/queue-periodic-announce.wav", 0.0, 7.8),
    ("usr/share/asterisk/moh/manolo_camp-morning_coffee.wav", 20.0, 28.0),
    ("usr/share/games/marsshooter/audio/music/10_farewell.ogg", 60.0, 69.0),
    (f"{PROMPT_DIRECTORY}/queue-youarenext.wav", 0.0, 5.3),
)
LEVEL_DBOV, LINE_NOISE_DBOV = -26.0, -68.0
FADE_SECONDS = 0.02


def build_turn(path: Path, start: float, end: float) -> Floats:
    """Return `start` to `end` seconds of `path`: band-limited, faded, and at LEVEL_DBOV."""
    (samples,) = read_channels(path, mix=True)
    bandpass_sos = signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
    turn = signal.sosfilt(bandpass_sos, to_floats(samples))[round(start * RATE) : round(end * RATE)]
    ramp = np.minimum(np.arange(len(turn)) / (FADE_SECONDS * RATE), 1)
    return turn * ramp * ramp[::-1] * 10 ** (LEVEL_DBOV / 20) / turn.std()


def main(root: str = "/") -> None:
    call = np.concatenate([build_turn(Path(root, file), start, end) for file, start, end in TURNS])
    call += np.random.default_rng(0).normal(0, 10 ** (LINE_NOISE_DBOV / 20), len(call))
    soundfile.write(Path(__file__).with_name("call.wav"), call, RATE, "ULAW")


if __name__ == "__main__":
    main(*sys.argv[1:])
