"""Prints a JSON line for each event of a call that Asterisk sends over AudioSocket.

python examples/audiosocket.py

In the dialplan, either
    same => n,Answer()
    same => n,AudioSocket(${UUID()},127.0.0.1:9092)
or, with c(slin), because the channel driver otherwise sends the call's own codec,
    same => n,Dial(AudioSocket/127.0.0.1:9092/${UUID()}/c(slin))
"""

import argparse
import asyncio
import json
import socket
import sys
from collections.abc import AsyncIterator
from uuid import UUID

import numpy as np

import linesift
from linesift.integrations.clock import ArrivalClock

# A message is a byte for its kind, a big-endian 16-bit length, and the payload.
HANG_UP, CALL_ID, DTMF, AUDIO = 0x00, 0x01, 0x03, 0x10
SAMPLE_RATE_BY_KIND = dict(
    enumerate([8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000], AUDIO)
)
# Asterisk drops a call after 2 s without a message in either direction, and accepts only audio.
KEEPALIVE_MESSAGE = bytes([AUDIO]) + (320).to_bytes(2, "big") + bytes(320)  # 20 ms of silence
IDLE_TIMEOUT = 0.25  # seconds
ENCODING_CHECK_BYTES = 4800


def is_compressed(data: bytes) -> bool:
    """Detect G.711 or another codec, which Asterisk tags as 16-bit linear audio.

    Read as int16, such data is near full scale. Unlike in loud linear audio, its high and low
    bytes also have the same distribution.
    """
    pairs = np.frombuffer(data, np.uint8, len(data) // 2 * 2).reshape(-1, 2)
    if pairs.view("<i2").std() < 12_000:
        return False
    low, high = (np.bincount(column >> 4, minlength=16) / len(pairs) for column in pairs.T)
    return np.abs(low - high).sum() < 0.16


class Call:
    def __init__(self, call_id: UUID) -> None:
        self.call_id = str(call_id)
        self.monitor = linesift.CallMonitor(encoding="s16le")
        self.start_seconds = 0.0  # the call time at which the current monitor started
        self.clock = ArrivalClock()  # AudioSocket has no timestamps
        self.clock.measure_gap()  # starts the clock
        self.unchecked_audio = b""

    def push_audio(self, sample_rate: int, payload: bytes) -> None:
        self.unchecked_audio += payload
        if len(self.unchecked_audio) >= ENCODING_CHECK_BYTES:
            if is_compressed(self.unchecked_audio):
                raise ValueError("the audio is not 16-bit linear; add /c(slin) to the dial string")
            self.unchecked_audio = b""
        if sample_rate != self.monitor.rate:
            self.print_events(self.monitor.finish())
            self.start_seconds += self.monitor.time
            self.monitor = linesift.CallMonitor(rate=sample_rate, encoding="s16le")
        self.skip_gap(len(payload) / 2 / sample_rate)
        self.print_events(self.monitor.push(payload))

    def skip_gap(self, packet_seconds: float = 0.0) -> None:
        if gap_seconds := self.clock.measure_gap(packet_seconds):
            self.print_events(self.monitor.skip(round(gap_seconds * self.monitor.rate)))

    def hang_up(self) -> None:
        self.print_events(self.monitor.finish())
        self.print_signal("hangup")

    def print_events(self, progress_events: list[linesift.Progress]) -> None:
        frames = self.monitor.frames
        for event in (frames.events if frames else []) + progress_events:
            self.print_event(event)

    def print_signal(self, kind: str) -> None:
        self.print_event(linesift.Progress(self.monitor.time, kind))

    def print_event(self, event: linesift.Event | linesift.Progress) -> None:
        time = round(self.start_seconds + event.time, 2)
        print(json.dumps({"call": self.call_id, **event._asdict(), "time": time}), flush=True)


async def read_messages(reader: asyncio.StreamReader) -> AsyncIterator[tuple[int | None, bytes]]:
    """Yield each message's kind and payload until hang-up, and the kind None after each timeout."""
    while True:
        try:
            async with asyncio.timeout(IDLE_TIMEOUT) as timeout:
                kind = await reader.read(1)
        except TimeoutError:
            if not timeout.expired():  # raised by the socket
                raise
            yield None, b""
            continue
        if kind in (b"", bytes([HANG_UP])):
            return
        payload_length = int.from_bytes(await reader.readexactly(2), "big")
        yield kind[0], await reader.readexactly(payload_length)


async def monitor_call(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    call = None
    try:
        async for kind, payload in read_messages(reader):
            if kind == CALL_ID and not call:
                call = Call(UUID(bytes=payload))
            elif kind in SAMPLE_RATE_BY_KIND and call:
                call.push_audio(SAMPLE_RATE_BY_KIND[kind], payload)
            elif kind == DTMF and call:
                call.skip_gap()
                call.print_signal("dtmf")  # never the digit, which may be part of a card number
            elif kind is not None:
                raise ValueError(f"unexpected message of kind {kind:#04x}")
            elif call:
                call.skip_gap()
                writer.write(KEEPALIVE_MESSAGE)
                await writer.drain()
    finally:
        if call:
            call.hang_up()


async def handle_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        # A call may be idle indefinitely, so TCP detects dead peers, not a timeout.
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        await monitor_call(reader, writer)
    except (EOFError, OSError, ValueError) as error:
        print(f"dropped a call: {error}", file=sys.stderr)
    finally:
        writer.close()


async def main(host: str, port: int) -> None:
    linesift.CallMonitor()  # loads the engine and the model, which would stall the first call
    async with await asyncio.start_server(handle_connection, host, port, backlog=1024) as server:
        print("listening on {}:{}".format(*server.sockets[0].getsockname()), file=sys.stderr)
        await server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=9092)
    asyncio.run(main(**vars(parser.parse_args())))
