"""Prints a JSON line for each event of a call that Twilio sends as a Media Stream.

pip install websockets
python examples/twilio_media_streams.py
<Start><Stream url="wss://YOUR_PROXY/" /></Start>    <!-- in the call's TwiML -->

Twilio needs wss://, so use a reverse proxy that terminates TLS and checks X-Twilio-Signature.
"""

import argparse
import asyncio
import json
import sys
from collections import defaultdict
from typing import Literal

import msgspec
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

import linesift

MIN_GAP_SAMPLES = 160  # one packet; a smaller gap is timestamp jitter


class Start(msgspec.Struct, rename="camel"):
    call_sid: str


class Media(msgspec.Struct):
    track: Literal["inbound", "outbound"]
    timestamp: int  # milliseconds
    payload: bytes  # µ-law


class Message(msgspec.Struct):
    event: str
    start: Start | None = None
    media: Media | None = None


DECODER = msgspec.json.Decoder(Message, strict=False)  # Twilio sends its numbers as strings


class Call:
    def __init__(self) -> None:
        self.call_sid = None
        self.monitors = defaultdict(lambda: linesift.CallMonitor(encoding="ulaw"))  # one per track

    def push_media(self, media: Media) -> None:
        monitor = self.monitors[media.track]
        lost_sample_count = round((media.timestamp / 1000 - monitor.time) * monitor.rate)
        if lost_sample_count >= MIN_GAP_SAMPLES:
            self.print_events(media.track, monitor.skip(lost_sample_count))
        self.print_events(media.track, monitor.push(media.payload))

    def hang_up(self) -> None:
        for track, monitor in self.monitors.items():
            self.print_events(track, monitor.finish())
        self.print_signal(None, "hangup")

    def print_events(self, track: str, progress_events: list[linesift.Progress]) -> None:
        frames = self.monitors[track].frames
        for event in (frames.events if frames else []) + progress_events:
            self.print_event(track, event)

    def print_signal(self, track: str | None, kind: str) -> None:
        time = max((monitor.time for monitor in self.monitors.values()), default=0.0)
        self.print_event(track, linesift.Progress(time, kind))

    def print_event(self, track: str | None, event: linesift.Event | linesift.Progress) -> None:
        print(json.dumps({"call": self.call_sid, "track": track, **event._asdict()}), flush=True)


async def monitor_call(connection: ServerConnection) -> None:
    call = Call()
    try:
        async for text in connection:
            message = DECODER.decode(text)
            if message.event == "stop":
                break
            if message.start:
                call.call_sid = message.start.call_sid
            if message.media:
                call.push_media(message.media)
            if message.event == "dtmf":  # the digit is not decoded: it may be part of a card number
                call.print_signal("inbound", "dtmf")
    finally:
        if call.call_sid:
            call.hang_up()


async def handle_connection(connection: ServerConnection) -> None:
    try:
        await monitor_call(connection)
    except (ConnectionClosed, msgspec.DecodeError, linesift.LinesiftError) as error:
        print(f"dropped a call: {error}", file=sys.stderr)


async def main(host: str, port: int) -> None:
    linesift.CallMonitor()  # loads the engine and the model, which would stall the first call
    async with serve(handle_connection, host, port, compression=None, backlog=1024) as server:
        print("listening on {}:{}".format(*server.sockets[0].getsockname()), file=sys.stderr)
        await server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8080)
    asyncio.run(main(**vars(parser.parse_args())))
