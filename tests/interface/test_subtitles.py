"""WebVTT and SubRip output, as FFmpeg parses it."""

from pathlib import Path

import av
import numpy as np
import pytest

import linesift
from linesift.audio.inputs import Input
from linesift.output.formats import FORMATS
from linesift.output.subtitles import WORD_JOINER
from linesift.output.writer import WriterContext

pytestmark = pytest.mark.parametrize("format_name", ["vtt", "srt"])


def read_cues(path):
    """Return each cue's start and end in seconds, and its text with markup as ASS tags."""
    with av.open(path) as container:
        stream = container.streams.subtitles[0]
        return [
            (
                float(packet.pts * packet.time_base),
                float((packet.pts + packet.duration) * packet.time_base),
                subtitle.ass.decode().split(",", 8)[8],
            )
            for packet in container.demux(stream)
            if packet.size
            for subtitle in packet.decode()
        ]


def test_cues_match_segments(run_cli, save_audio, call, format_name):
    path = save_audio("a.wav", call)
    assert run_cli("classify", path, "-o", f"a.{format_name}") == (0, "", "")
    assert read_cues(f"a.{format_name}") == [s[:3] for s in linesift.classify(path).segments]


def test_channels_are_interleaved_by_start(run_cli, save_audio, call, format_name):
    path = save_audio("calls/a.wav", np.column_stack([call, np.roll(call, 80_000)]))
    assert run_cli("classify", "calls", "-f", format_name, "-o", "out/") == (0, "", "")
    segments = sorted(linesift.classify(path).segments, key=lambda s: (s.start, s.channel))
    expected = [(s.start, s.end, f"{s.label} (channel {s.channel})") for s in segments]
    assert read_cues(f"out/a.{format_name}") == expected
    lines = Path(f"out/a.{format_name}").read_text().splitlines()
    timings = [line[:12] for line in lines if "-->" in line]
    assert timings == sorted(timings)


@pytest.mark.parametrize("name", ["<i>a</i> &amp; b", "00:00:01,000 --> 00:00:02,000", "<unk>"])
def test_label_is_not_parsed_as_markup(
    run_cli, save_audio, speech, save_renamed_model, format_name, name
):
    options = "-m", save_renamed_model(name), "--keep", name, "-o", f"a.{format_name}"
    assert run_cli("classify", save_audio("a.wav", speech), *options) == (0, "", "")
    texts = {text.replace(WORD_JOINER, "") for _, _, text in read_cues(f"a.{format_name}")}
    assert texts == {name}


def test_times_beyond_one_hour(format_name):
    writer_class = FORMATS[format_name]
    texts = [writer_class.format_header(())]
    writer = writer_class(WriterContext(Input("a", "a"), "a", 1, True, None, ["x"], texts.append))
    writer.on_segments([linesift.Segment(3599.99, 36_059.9996, "x", 1)])
    Path(f"a.{format_name}").write_text("".join(texts))
    assert read_cues(f"a.{format_name}") == [(3599.99, 36_060, "x")]


def test_multiple_recordings_need_directory(run_cli, save_audio, speech, format_name):
    path = save_audio("a.wav", speech[:8000])
    status, _, stderr = run_cli("classify", path, "--demo", "-o", f"all.{format_name}")
    assert status == 2 and "one recording per file" in stderr
