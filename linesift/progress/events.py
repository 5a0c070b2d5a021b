"""The events of a call."""

from typing import NamedTuple

HOLD, ANNOUNCEMENT, TALK = "hold", "announcement", "talk"


class Progress(NamedTuple):
    """An event of a call."""

    time: float  # its onset, in seconds from the start of the stream
    kind: str
    hz: tuple[float, ...] = ()  # the frequencies of a tone
