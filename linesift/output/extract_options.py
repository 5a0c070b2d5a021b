"""The options of `extract` that shape its output."""

from dataclasses import asdict, dataclass
from typing import Any

from linesift_reference.errors import OptionError, require_boolean, require_in_range

from ..audio.source import MAX_CHANNELS

MAX_PAD_SECONDS = 60.0
MAX_LENGTH_LIMITS = (1.0, 3600.0)  # seconds
OUTPUT_RATE_LIMITS = (4000, 192_000)


@dataclass(frozen=True)
class ExtractOptions:
    """The parameters of `extract` with these names, validated."""

    pad: float
    split: bool
    max_length: float | None
    output_rate: int | None
    channel: int | None
    announcements: bool

    def __post_init__(self) -> None:
        require_in_range("pad", self.pad, 0.0, MAX_PAD_SECONDS)
        require_boolean("announcements", self.announcements, OptionError)
        if self.max_length is not None:
            require_in_range("max_length", self.max_length, *MAX_LENGTH_LIMITS)
        if self.output_rate is not None:
            require_in_range("output_rate", self.output_rate, *OUTPUT_RATE_LIMITS)
        if self.channel is not None:
            require_in_range("channel", self.channel, 0, MAX_CHANNELS - 1)

    @property
    def writes_clips(self) -> bool:
        return self.split or self.max_length is not None

    def get_settings(self) -> dict[str, Any]:
        """Return the options for an output directory's journal, which omits None values."""
        return asdict(self) | {
            "pad": float(self.pad),
            "split": self.writes_clips,
            "max_length": self.max_length and float(self.max_length),
            "announcements": None if self.announcements else False,
        }
