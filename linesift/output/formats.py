"""The text formats, by name."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from linesift_reference.signals import to_frames

from ..audio.inputs import sanitise_name
from ..common.messages import escape_unprintable
from ..common.tables import format_csv_row
from ..pipeline.segments import Segment
from .events import EventWriter, ProgressWriter
from .frames import FrameWriter
from .subtitles import SrtWriter, VttWriter
from .summary import SummaryWriter
from .writer import SegmentWriter, Writer, WriterContext


def format_timestamp(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{hundredths / 100:05.2f}"


class TableWriter(SegmentWriter):
    suffix = ".log"

    def __init__(self, context: WriterContext) -> None:
        super().__init__(context)
        self._label_width = max(map(len, context.model.classes))
        self._frame_counts: dict[int, Counter[str]] = defaultdict(Counter)  # by channel and label
        column_titles = self._format_row("start", "end", "label", "confidence", "channel")
        self._heading = f"{escape_unprintable(context.title)}\n{column_titles}"
        if context.live:
            context.write(self._heading)

    def format_segment(self, segment: Segment) -> str:
        start, end, label, confidence, channel = segment
        self._frame_counts[channel][label] += to_frames(end) - to_frames(start)
        return self._format_row(
            format_timestamp(start), format_timestamp(end), label, f"{confidence:.2f}", channel
        )

    def format_document(self, segments: list[Segment], duration: float) -> Iterator[str]:
        if not self.context.live:
            yield self._heading
        yield from map(self.format_segment, segments)
        for channel in range(self.context.channel_count):
            label_totals = (
                f"{name} {format_timestamp(frame_count / 100)} "
                f"({frame_count / to_frames(duration):.0%})"
                for name, frame_count in self._frame_counts[channel].most_common()
            )
            title = f"total of channel {channel}" if self.context.channel_count > 1 else "total"
            yield f"{title}: {', '.join(label_totals) or 'nothing'}\n"
        yield "\n"

    def _format_row(
        self, start: str, end: str, label: str, confidence: str, channel: object
    ) -> str:
        channel_cell = f"  {channel:>7}" if self.context.channel_count > 1 else ""
        return (
            f"{start:>10} {end:>11}  {label:<{self._label_width}}  {confidence:>10}{channel_cell}\n"
        )


class JsonWriter(SegmentWriter):
    suffix = ".json"
    is_streamable = False

    def format_document(self, segments: list[Segment], duration: float) -> Iterator[str]:
        metadata = {
            "file": self.context.source.path,
            "duration": duration,
            "model": self.context.model.hash,
        }
        yield f'{json.dumps(metadata)[:-1]}, "segments": ['
        for offset in range(0, len(segments), 1000):  # in chunks, to bound memory use
            records = [segment._asdict() for segment in segments[offset : offset + 1000]]
            yield (", " if offset else "") + json.dumps(records)[1:-1]
        yield "]}\n"


class CsvWriter(SegmentWriter):
    suffix = ".csv"

    @staticmethod
    def format_header(classes: tuple[str, ...]) -> str:
        return "file,channel,start,end,label,confidence\n"

    def format_segment(self, segment: Segment) -> str:
        start, end, label, confidence, channel = segment
        return format_csv_row(self.context.source.path, channel, start, end, label, confidence)


class AudacityWriter(SegmentWriter):
    suffix = ".txt"
    identifies_recording = False

    def format_segment(self, segment: Segment) -> str:
        return f"{segment.start:.6f}\t{segment.end:.6f}\t{self.format_label(segment)}\n"


class _FieldWriter(SegmentWriter):
    """For formats whose fields are separated by spaces."""

    @cached_property
    def _recording_id(self) -> str:
        return sanitise_name(self.context.source.name)

    @cached_property
    def _label_tokens(self) -> dict[str, str]:
        """Maps each label to a unique token without spaces."""
        tokens = {label: label.replace(" ", "_") for label in self.context.model.classes}
        token_counts = Counter(tokens.values())
        return {
            label: f"{token}_{index}" if token != label and token_counts[token] > 1 else token
            for index, (label, token) in enumerate(tokens.items())
        }


class RttmWriter(_FieldWriter):
    suffix = ".rttm"

    def format_segment(self, segment: Segment) -> str:
        start, end, label, _, channel = segment
        timing_fields = f"{self._recording_id} {channel + 1} {start:.3f} {end - start:.3f}"
        return f"SPEAKER {timing_fields} <NA> <NA> {self._label_tokens[label]} <NA> <NA>\n"


class KaldiWriter(_FieldWriter):
    """The format has no label field, so the label is the suffix of the utterance id."""

    suffix = ".segments"

    def __init__(self, context: WriterContext) -> None:
        super().__init__(context)
        self.is_streamable = context.channel_count == 1  # sorting by id orders by channel first

    def format_segment(self, segment: Segment) -> str:
        start, end, label, _, channel = segment
        recording_id, max_channel = self._recording_id, self.context.channel_count - 1
        recording_id += f"-ch{channel:0{len(str(max_channel))}}" if max_channel else ""
        utterance_id = (
            f"{recording_id}-{to_frames(start):09}-{to_frames(end):09}-{self._label_tokens[label]}"
        )
        return f"{utterance_id} {recording_id} {start:.3f} {end:.3f}\n"


class TextGridWriter(SegmentWriter):
    suffix = ".TextGrid"
    identifies_recording = is_streamable = False

    def format_document(self, segments: list[Segment], duration: float) -> Iterator[str]:
        channel_count = self.context.channel_count
        yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        yield f"xmin = 0\nxmax = {duration:.6f}\n"
        yield f"tiers? <exists>\nsize = {channel_count}\nitem []:\n"
        for channel in range(channel_count):
            intervals = list(
                _fill_gaps(
                    (segment for segment in segments if segment.channel == channel), duration
                )
            )
            yield (
                f"    item [{channel + 1}]:\n"
                '        class = "IntervalTier"\n'
                f'        name = "channel {channel}"\n'
                "        xmin = 0\n"
                f"        xmax = {duration:.6f}\n"
                f"        intervals: size = {len(intervals)}\n"
            )
            for number, (start, end, label) in enumerate(intervals, 1):
                text = label.replace('"', '""')
                yield (
                    f"        intervals [{number}]:\n"
                    f"            xmin = {start:.6f}\n"
                    f"            xmax = {end:.6f}\n"
                    f'            text = "{text}"\n'
                )


def _fill_gaps(segments: Iterable[Segment], duration: float) -> Iterator[tuple[float, float, str]]:
    previous_end = 0.0
    for start, end, label, _, _ in segments:
        if start > previous_end:
            yield previous_end, start, ""
        yield start, end, label
        previous_end = end
    if duration > previous_end:
        yield previous_end, duration, ""


FORMATS: dict[str, type[Writer]] = {
    "table": TableWriter,
    "json": JsonWriter,
    "csv": CsvWriter,
    "audacity": AudacityWriter,
    "rttm": RttmWriter,
    "textgrid": TextGridWriter,
    "kaldi": KaldiWriter,
    "vtt": VttWriter,
    "srt": SrtWriter,
    "summary": SummaryWriter,
    "progress": ProgressWriter,
    "events": EventWriter,
    "frames": FrameWriter,
}
FORMAT_BY_FILE_NAME = {"segments": "kaldi", "frames.csv": "frames"}


def infer_format(path: str) -> str:
    """Return the name of the format with the longest suffix that matches `path`."""
    name = path.lower().rpartition("/")[2]
    format_by_suffix = {writer.suffix.lower(): key for key, writer in FORMATS.items()} | {
        ".jsonl": "json"
    }
    longest_suffix = max(filter(name.endswith, format_by_suffix), key=len, default="")
    return FORMAT_BY_FILE_NAME.get(name) or format_by_suffix.get(longest_suffix, "table")
