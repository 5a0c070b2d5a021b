"""Extracts the test recordings in tests/net/audio, whose CREDITS.md names the artists.

python recipes/fixtures.py extra/packages
"""

import sys
from pathlib import Path

import packages
import soundfile

from linesift_reference.signals import RATE
from linesift_reference.simulation.levels import scale_to_level

FIXTURES = {  # package, file pattern, and the excerpt's range in seconds
    "piano": ("lomiri-sounds", "Melody piano.ogg", 0, 8),
    "guitar": ("lomiri-sounds", "Mangor*.ogg", 0, 7),
    "woman": ("asterisk-prompt-it-menardi-wav", "demo-congrats.wav", 0, 15),
    "man": ("asterisk-core-sounds-it-wav", "demo-congrats.wav", 0, 15),
    "hold": ("asterisk-moh-opsound-wav", "reno_project-system.wav", 30, 70),
}

if __name__ == "__main__":
    output_directory = Path(__file__).parents[1] / "tests/net/audio"
    for name, (package, pattern, start_seconds, end_seconds) in FIXTURES.items():
        samples = packages.decode_audio(
            packages.find_package_files(Path(sys.argv[1]), package, pattern)[0]
        )
        excerpt = scale_to_level(samples[start_seconds * RATE : end_seconds * RATE], -26)
        soundfile.write(output_directory / f"{name}.ogg", excerpt, RATE)
