"""Live input: standard input, named pipes, and the signals that end a capture."""

import json
import os
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import soundfile

import linesift
from encoders import encode_with_sndfile, resample_to_floats
from linesift.audio.pipes import get_live_inputs
from linesift.commands.signals import handle_stop_signals
from waiting import TIMEOUT_SECONDS, wait_until


def send_signals(*signals):
    """Send `signals` to this process after the command has started reading."""
    if signals:
        wait_until(lambda: get_live_inputs().started)
    for signal_number in signals:
        os.kill(os.getpid(), signal_number)


@pytest.fixture
def clip(call):
    return call[40_000:104_000]  # speech, then music


@pytest.fixture
def feed_stdin(monkeypatch):
    """Writes to standard input in chunks, then sends `signals`, or closes the pipe if none."""
    read_end, write_end = os.pipe()
    threads = []

    def write_audio(content, chunk_size, signals):
        with suppress(BrokenPipeError):
            for start in range(0, len(content), chunk_size):
                os.write(write_end, content[start : start + chunk_size])
        send_signals(*signals)
        if not signals:
            writer.close()

    def feed_stdin(content, *signals, chunk_size=4001):
        threads.append(Thread(target=write_audio, args=(content, chunk_size, signals)))
        threads[0].start()

    with os.fdopen(write_end, "wb") as writer:
        with os.fdopen(read_end, "rb") as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            yield feed_stdin
        threads[0].join()


def parse_segments(text):
    return [linesift.Segment(**segment) for segment in json.loads(text)["segments"]]


@pytest.mark.parametrize(
    ("container", "subtype", "endian", "options"),
    [
        ("WAV", "PCM_16", "FILE", ()),
        ("WAV", "PCM_24", "BIG", ()),
        ("RF64", "FLOAT", "FILE", ()),
        ("AU", "PCM_16", "FILE", ()),
        ("RAW", "ULAW", "FILE", ("--encoding", "mulaw")),
    ],
)
def test_pipe_and_file_give_equal_segments(
    run_cli, feed_stdin, clip, container, subtype, endian, options
):
    feed_stdin(encode_with_sndfile(clip / 32768, container, subtype, endian=endian))
    status, stdout, stderr = run_cli("classify", "-", "-f", "json", *options)
    assert (status, parse_segments(stdout), stderr) == (
        0,
        linesift.classify(clip, rate=8000).segments,
        "",
    )


def test_mixed_resampled_pipe_and_file_give_equal_frames(run_cli, feed_stdin, clip):
    legs = resample_to_floats(np.column_stack([clip, -clip // 2])[:12_345], 44100)
    Path("a.wav").write_bytes(content := encode_with_sndfile(legs, rate=44100))
    feed_stdin(content)
    pipe_output = run_cli("classify", "-", "--mix", "-f", "frames").out
    assert pipe_output == run_cli("classify", "a.wav", "--mix", "-f", "frames").out.replace(
        "a.wav,", "'-,"
    )
    assert pipe_output.count("\n") == 1 + 154


@pytest.mark.parametrize(
    ("container", "subtype", "options", "expected_message"),
    [
        ("WAV", "GSM610", (), "GSM"),
        ("FLAC", "PCM_16", (), "FLAC"),
        ("RAW", "GSM610", ("--encoding", "gsm"), "GSM"),
        ("RAW", "ULAW", (), "--encoding"),
    ],
)
def test_pipe_rejects_unsupported_formats(
    run_cli, feed_stdin, clip, container, subtype, options, expected_message
):
    feed_stdin(encode_with_sndfile(clip[:8000], container, subtype))
    status, stdout, stderr = run_cli("classify", "-", *options)
    assert (status, stdout, stderr.count("\n")) == (1, "", 1) and expected_message in stderr


@pytest.mark.parametrize(
    ("format_name", "signals"),
    [
        ("json", [signal.SIGINT]),
        ("audacity", [signal.SIGINT]),
        ("summary", [signal.SIGTERM]),
        ("progress", [signal.SIGINT]),
        ("vtt", [signal.SIGINT]),
        ("textgrid", [signal.SIGHUP]),
    ],
)
def test_signal_acts_as_end_of_input(run_cli, feed_stdin, clip, format_name, signals):
    Path("a.sln").write_bytes(clip.tobytes())
    expected = (
        run_cli("classify", "a.sln", "-f", format_name)
        .out.replace("a.sln,", "'-,")
        .replace("a.sln", "-")
    )
    feed_stdin(clip.tobytes(), *signals)
    result = run_cli("classify", "-", "--encoding", "s16le", "-f", format_name, "-o", "out")
    assert (result, Path("out").read_text()) == ((128 + signals[0], "", ""), expected)


def test_duplicate_signal_is_debounced():
    with pytest.raises(SystemExit, match="143"), handle_stop_signals(end_live_audio=True):
        get_live_inputs().started = True
        signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
        Path("finished").touch()
    assert Path("finished").exists()


def test_signal_ends_named_pipes_on_all_threads(run_cli, clip):
    def write_audio():
        for name in ("a.sln", "b.sln"):
            writers.append(Path(name).open("wb"))  # noqa: SIM115
            writers[-1].write(clip.tobytes())
            writers[-1].flush()
        send_signals(signal.SIGINT)

    writers = []
    os.mkfifo("a.sln")
    os.mkfifo("b.sln")
    Thread(target=write_audio, daemon=True).start()
    assert run_cli("classify", "a.sln", "b.sln", "-j2", "-o", "out/") == (130, "", "")
    for name, writer in zip("ab", writers, strict=True):
        writer.close()
        assert json.loads(Path(f"out/{name}.json").read_text())["duration"] == 8


def test_extracts_interrupted_capture(run_cli, feed_stdin, clip):
    feed_stdin(clip.tobytes(), signal.SIGINT)
    assert run_cli("extract", "-", "--encoding", "s16le", "--pad", 9, "-o", "a.wav") == (
        130,
        "",
        "",
    )
    assert np.array_equal(soundfile.read("a.wav", dtype="int16")[0], clip)


def test_live_output_preserves_edited_label_file(run_cli, feed_stdin, clip):
    Path("a.txt").write_text("0\t1\tmine\n")
    feed_stdin(clip.tobytes())
    assert run_cli("classify", "-", "--encoding", "s16le", "-o", "a.txt").status == 1
    assert Path("a.txt").read_text() == "0\t1\tmine\n"


def test_event_is_emitted_before_end_of_input(start_cli, clip):
    process = start_cli("classify", "-", "--encoding", "s16le", "-f", "events")
    process.stdin.write(clip[:16_000].tobytes() + b"\0")
    process.stdin.flush()
    assert select.select([process.stdout], [], [], TIMEOUT_SECONDS)[0]
    first_event = linesift.Stream().push(clip).events[0]
    assert json.loads(process.stdout.readline()) == {
        "file": "-",
        "channel": 0,
        **first_event._asdict(),
    }
    process.send_signal(signal.SIGINT)
    assert (process.wait(TIMEOUT_SECONDS), process.stderr.read()) == (130, b"")


@pytest.mark.parametrize("channel_count", [1, 2])
def test_progress_is_emitted_before_end_of_input(start_cli, clip, channel_count):
    options = "--encoding", "s16le", "--channels", str(channel_count)
    process = start_cli("classify", "-", *options, "-f", "progress")
    process.stdin.write(np.pad(clip[:20_000, None], ((0, 0), (0, channel_count - 1))).tobytes())
    process.stdin.flush()
    assert select.select([process.stdout], [], [], TIMEOUT_SECONDS)[0]
    event = json.loads(process.stdout.readline())
    assert (event["file"], event["channel"], event["kind"]) == ("-", 0, "talk")


def test_segment_is_written_before_end_of_input(run_cli, speech, music):
    def write_audio():
        with Path("a.sln").open("wb") as writer:
            writer.write(np.concatenate([speech[:24_000], *[music] * 2]).tobytes())
            writer.flush()
            wait_until(lambda: Path("a.txt").exists() and "speech" in Path("a.txt").read_text())
            snapshots.append(Path("a.txt").read_text())

    snapshots = []
    os.mkfifo("a.sln")
    Thread(target=write_audio, daemon=True).start()
    assert run_cli("classify", "a.sln", "-o", "a.txt").status == 0
    assert "speech" in snapshots[0] and Path("a.txt").read_text().startswith(snapshots[0])
