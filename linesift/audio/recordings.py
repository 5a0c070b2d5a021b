"""Reads the test audio for `verify` and `hil`."""

from collections.abc import Sequence

from linesift_reference.errors import require
from linesift_reference.signals import HOP, Samples

from ..stock import DEMO_CALL
from .headerless import UNSPECIFIED_FORMAT, HeaderlessFormat
from .reader import FilePath, read_channels


def read_recordings(
    paths: Sequence[FilePath], headerless: HeaderlessFormat = UNSPECIFIED_FORMAT
) -> dict[str, Samples]:
    """Map a display name to each channel of each file. Empty `paths` select the demo call."""
    recordings: dict[str, Samples] = {}
    for path in paths or [DEMO_CALL]:
        channels = read_channels(path, headerless)
        require(len(channels[0]) >= HOP, f"{path}: shorter than one frame ({HOP} samples at 8 kHz)")
        name = str(path) if paths else "the demo call"
        for index, samples in enumerate(channels):
            recordings[f"{name}, channel {index}" if len(channels) > 1 else name] = samples
    return recordings
