from functools import cache
from pathlib import Path

import pytest
import soundfile

from signals import load_demo_call

DEMO_TURNS = {"greeting": (0, 7.8), "coffee": (7.8, 15.8), "song": (15.8, 24.8)}


@pytest.fixture(scope="session")
def audio():
    """Floats at about −26 dBov, by name: a file in audio/, or a turn of the demo call."""

    @cache
    def read_audio(name):
        if name in DEMO_TURNS:
            start, end = DEMO_TURNS[name]
            return load_demo_call()[round(start * 8000) : round(end * 8000)] / 32768
        return soundfile.read(Path(__file__).with_name("audio") / f"{name}.ogg")[0]

    return read_audio
