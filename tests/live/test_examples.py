"""The example servers, each as its own process, against clients on loopback."""

import base64
import io
import json
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from time import monotonic
from uuid import UUID

import numpy as np
import pytest
import soundfile
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from linesift import CallMonitor, Stream
from signals import DEMO_START_SECONDS, load_demo_call, resample_demo_call

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"
CALL_COUNT = 8
CALL_SECONDS = 16  # of the demo call: speech, then music
ASTERISK_TIMEOUT = 2  # seconds

# Runs an example with a frozen clock, so that a slow machine causes no gaps.
FROZEN_CLOCK_RUNNER = """
import runpy, sys
from linesift.integrations import clock
clock.monotonic = lambda: 0.0
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@contextmanager
def start_example(name, freeze_clock=False):
    """Yield the server's address, and a dictionary that receives its output on exit."""
    runner = ["-c", FROZEN_CLOCK_RUNNER] if freeze_clock else []
    command = [sys.executable, *runner, EXAMPLES_DIRECTORY / name, "--port=0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        output = {}
        try:
            host, port = process.stderr.readline().split()[-1].split(":")
            assert host == "127.0.0.1"
            yield (host, int(port)), output
            assert process.poll() is None
        finally:
            process.terminate()
        out, err = process.communicate()
    output.update(events=list(map(json.loads, out.splitlines())), messages=err.splitlines())


def filter_events(output, **fields):
    """Return the label changes, and the time and kind of the other events."""
    lines = [line for line in output["events"] if fields.items() <= line.items()]
    return (
        [(line["time"], line["label"], line["previous"]) for line in lines if "label" in line],
        [(round(line["time"], 2), line["kind"]) for line in lines if "kind" in line],
    )


def compute_expected_events(inputs, signals, **options):
    """Return what `filter_events` must give for `inputs`: packets, and counts of lost samples."""
    stream, monitor, labels, progress = Stream(**options), CallMonitor(**options), [], []
    for item in inputs:
        method_name = "skip" if isinstance(item, int) else "push"
        labels += getattr(stream, method_name)(item).events
        progress += getattr(monitor, method_name)(item)
    progress += [(monitor.time, kind) for kind in signals]
    progress += [*monitor.finish(), (monitor.time, "hangup")]
    assert len(labels) > 1 and {"talk", "hold"} <= {event[1] for event in progress}
    return labels, [(round(event[0], 2), event[1]) for event in progress]


def assert_no_digits(output):
    signals = [line for line in output["events"] if line.get("kind") == "dtmf"]
    assert signals
    for line in signals:
        assert set(line) <= {"call", "track", "time", "kind", "hz"} and not line["hz"]


def receive_until_closed(client):
    with suppress(ConnectionResetError):
        while client.recv(4096):
            pass


def assert_dropped_calls(output, expected_count):
    assert [line.split(":")[0] for line in output["messages"]] == [
        "dropped a call"
    ] * expected_count


def encode_message(kind, payload=b""):
    return struct.pack(">BH", kind, len(payload)) + payload


def encode_audio_messages(kind, rate, start=0, end=CALL_SECONDS):
    samples, packet_length = (
        resample_demo_call(rate)[start * rate : end * rate].astype("<i2"),
        rate // 50,
    )
    packets = (
        samples[offset : offset + packet_length].tobytes()
        for offset in range(0, len(samples), packet_length)
    )
    return b"".join(encode_message(kind, packet) for packet in packets)


def test_audiosocket_serves_concurrent_valid_and_malformed_calls():
    formats = [(0x10, 8000), (0x12, 16000), (0x15, 44100)]
    audio = [encode_audio_messages(*audio_format) for audio_format in formats]
    audio.append(
        encode_audio_messages(0x10, 8000, end=5) + encode_audio_messages(0x12, 16000, start=5)
    )
    call_ids = [UUID(int=index) for index in range(CALL_COUNT)]
    valid_calls = [
        encode_message(1, call.bytes)
        + audio[index % len(audio)]
        + encode_message(3, b"5")
        + encode_message(0)
        for index, call in enumerate(call_ids)
    ]
    id_message = encode_message(1, bytes(range(16)))
    malformed_calls = [
        b"GET / HTTP/1.0\r\n\r\n",
        encode_message(1, b"short"),
        encode_message(0x10, bytes(320)),  # audio before the call's id
        id_message + encode_message(0xFF, b"\x04"),
        id_message + encode_message(0x10, bytes(320))[:100],
    ]
    with (
        start_example("audiosocket.py", freeze_clock=True) as (address, output),
        ExitStack() as stack,
    ):
        clients = [
            stack.enter_context(socket.create_connection(address, 60))
            for _ in valid_calls + malformed_calls
        ]
        with socket.create_connection(address) as reset_socket:  # closes with a reset
            reset_socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            reset_socket.sendall(id_message + b"\x10")
        for start in range(0, max(map(len, valid_calls)), 9973):
            for client, data in zip(clients, valid_calls + malformed_calls, strict=True):
                if start < len(data):
                    client.sendall(data[start : start + 9973])
                if start < len(data) <= start + 9973:
                    with suppress(OSError):  # the server may have closed it first
                        client.shutdown(socket.SHUT_WR)
        for client in clients:
            receive_until_closed(client)

    assert_dropped_calls(output, len(malformed_calls) + 1)
    assert_no_digits(output)
    for index, (_, rate) in enumerate(formats):
        samples = resample_demo_call(rate)[: CALL_SECONDS * rate]
        expected = compute_expected_events([samples], ["dtmf"], rate=rate)
        for call in call_ids[index :: len(audio)]:
            assert filter_events(output, call=str(call)) == expected
    _, progress = filter_events(output, call=str(call_ids[3]))  # the sample rate changes mid-call
    hold_time = next(time for time, kind in progress if kind == "hold")
    assert hold_time == pytest.approx(DEMO_START_SECONDS["music"], abs=1)
    assert progress[-1] == (pytest.approx(CALL_SECONDS, abs=0.02), "hangup")


def test_audiosocket_keeps_call_alive_and_advances_clock_during_gap():
    """As app_audiosocket.c does, accept only audio that is not empty, and close to hang up."""
    with (
        start_example("audiosocket.py") as (address, output),
        socket.create_connection(address, 60) as client,
        client.makefile("rb") as reader,
    ):
        client.sendall(encode_message(1, bytes(16)))
        reader.peek()  # the server has started the call
        client.settimeout(ASTERISK_TIMEOUT)
        start_time = monotonic()
        while (gap_seconds := monotonic() - start_time) < ASTERISK_TIMEOUT + 0.5:
            kind, length = struct.unpack(">BH", reader.read(3))
            assert kind == 0x10 and length > 0 and reader.read(length) == bytes(length)
        client.settimeout(60)
        client.sendall(encode_audio_messages(0x10, 8000, end=2))
        client.shutdown(socket.SHUT_WR)
        receive_until_closed(client)

    assert_dropped_calls(output, 0)
    _, progress = filter_events(output)
    assert progress[0][1] == "talk" and gap_seconds < progress[0][0] < gap_seconds + 2
    assert progress[-1][1] == "hangup" and progress[-1][0] >= gap_seconds + 2


def encode_raw_audio(samples, subtype):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, 8000, subtype, "LITTLE", "RAW")
    return buffer.getvalue()


def test_audiosocket_rejects_compressed_audio_but_not_loud_linear_audio():
    """Without c(slin), chan_audiosocket.c tags any codec as 8 kHz linear audio."""
    speech = load_demo_call()[:40_000] / 32768
    compressed_calls = [
        encode_raw_audio(gain * speech, subtype)
        for subtype in ("ULAW", "ALAW")
        for gain in (1, 0.03)
    ]
    linear_calls = [
        encode_raw_audio(np.clip(samples, -1, 1), "PCM_16")
        for samples in (10 * speech, 100 * speech, np.sin(np.arange(16_000) * 0.8))
    ]
    with start_example("audiosocket.py") as (address, output):
        for data in compressed_calls + linear_calls:
            packets = [encode_message(0x10, data[i : i + 160]) for i in range(0, len(data), 160)]
            with socket.create_connection(address, 60) as client, suppress(OSError):
                client.sendall(
                    b"".join([encode_message(1, bytes(16)), *packets, encode_message(0)])
                )
                receive_until_closed(client)

    assert_dropped_calls(output, len(compressed_calls))
    assert all("c(slin)" in message for message in output["messages"])
    times = [time for time, kind in filter_events(output)[1] if kind == "hangup"]
    assert max(times[: len(compressed_calls)]) < 1 and min(times[len(compressed_calls) :]) >= 2


def encode_media_message(track, milliseconds, payload):
    fields = {"track": track, "chunk": "1", "timestamp": str(milliseconds), "payload": payload}
    return json.dumps({"event": "media", "sequenceNumber": "3", "streamSid": "MZ", "media": fields})


def generate_twilio_messages(call_sid, octets, lost_packets=()):
    yield json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"})
    yield json.dumps({"event": "start", "start": {"callSid": call_sid, "tracks": ["inbound"]}})
    for packet_index in range(len(octets) // 160):
        if packet_index not in lost_packets:
            payload = base64.b64encode(octets[160 * packet_index :][:160]).decode()
            yield encode_media_message("inbound", 20 * packet_index, payload)
        if lost_packets:
            yield encode_media_message(
                "outbound", 20 * packet_index, base64.b64encode(b"\xff" * 160).decode()
            )
    yield json.dumps({"event": "dtmf", "dtmf": {"track": "inbound_track", "digit": "1"}})
    yield json.dumps({"event": "mark", "mark": {"name": "greeting"}})
    yield json.dumps({"event": "stop", "stop": {"callSid": call_sid}})


def test_twilio_serves_concurrent_valid_and_malformed_calls():
    octets = encode_raw_audio(load_demo_call()[: CALL_SECONDS * 8000], "ULAW")
    valid_calls = [generate_twilio_messages(f"CA{index}", octets) for index in range(CALL_COUNT)]
    valid_calls.append(generate_twilio_messages("gap", octets, lost_packets=range(100, 200)))
    malformed_calls = [
        ["not JSON"],
        [b"\xff\x00"],
        ["[]"],
        ['{"event": "media", "media": {}}'],
        [encode_media_message("inbound", 0, "not base64!")],
        [encode_media_message("inbound", 10**9, "")],
    ]
    with start_example("twilio_media_streams.py") as (address, output), ExitStack() as stack:
        url = "ws://{}:{}".format(*address)
        clients = [
            stack.enter_context(connect(url, proxy=None)) for _ in valid_calls + malformed_calls
        ]
        stack.enter_context(connect(url, proxy=None)).socket.shutdown(socket.SHUT_RDWR)
        for texts in zip_longest(*valid_calls, *malformed_calls):
            for client, text in zip(clients, texts, strict=True):
                if text:
                    client.send(text)
        for client in clients:
            with pytest.raises(ConnectionClosed):
                client.recv(60)

    assert_dropped_calls(output, len(malformed_calls) + 1)
    assert_no_digits(output)
    expected = compute_expected_events([octets], ["dtmf"], encoding="ulaw")
    assert all(filter_events(output, call=f"CA{index}") == expected for index in range(CALL_COUNT))
    parts = [octets[:16000], 16000, octets[32000:]]
    gap_events = compute_expected_events(parts, ["dtmf"], encoding="ulaw")
    assert filter_events(output, call="gap") == gap_events != expected
