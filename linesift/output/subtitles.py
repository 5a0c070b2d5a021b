"""Subtitle formats: one cue per segment, with its label as the text."""

import re
from collections.abc import Iterable
from html import escape
from itertools import count
from operator import attrgetter

from ..common.messages import escape_unprintable
from ..pipeline.segments import Segment
from .writer import SegmentWriter, WriterContext

WORD_JOINER = "\u2060"  # invisible
SRT_MARKUP_START = re.compile(r"[<{\\&]|-(?=->)")


class _SubtitleWriter(SegmentWriter):
    identifies_recording = False
    decimal_separator: str

    def __init__(self, context: WriterContext) -> None:
        super().__init__(context)
        self.is_streamable = context.channel_count == 1  # cues must be sorted by their start
        self._cue_numbers = count(1)

    @staticmethod
    def escape_text(text: str) -> str:
        raise NotImplementedError

    def format_segment(self, segment: Segment) -> str:
        timing = f"{self._format_time(segment.start)} --> {self._format_time(segment.end)}"
        text = self.escape_text(escape_unprintable(self.format_label(segment)))
        return f"{next(self._cue_numbers)}\n{timing}\n{text}\n\n"

    def format_document(self, segments: list[Segment], duration: float) -> Iterable[str]:
        return map(self.format_segment, sorted(segments, key=attrgetter("start")))

    def _format_time(self, seconds: float) -> str:
        whole_seconds, milliseconds = divmod(round(seconds * 1000), 1000)
        minutes, whole_seconds = divmod(whole_seconds, 60)
        return (
            f"{minutes // 60:02}:{minutes % 60:02}:{whole_seconds:02}"
            f"{self.decimal_separator}{milliseconds:03}"
        )


class VttWriter(_SubtitleWriter):
    suffix, decimal_separator = ".vtt", "."

    @staticmethod
    def format_header(classes: tuple[str, ...]) -> str:
        return "WEBVTT\n\n"

    @staticmethod
    def escape_text(text: str) -> str:
        return escape(text, quote=False)


class SrtWriter(_SubtitleWriter):
    suffix, decimal_separator = ".srt", ","

    @staticmethod
    def escape_text(text: str) -> str:
        """SubRip has no escapes, so a word joiner interrupts whatever could be parsed as markup."""
        return SRT_MARKUP_START.sub(rf"\g<0>{WORD_JOINER}", text)
