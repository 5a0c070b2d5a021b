"""Byte transports to a board: a serial port, or a simulator's standard streams."""

import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from threading import Thread
from typing import IO, Protocol

import serial

from linesift_reference.errors import LinesiftError

from .board import Board
from .processes import describe_exit_status, read_last_lines, start_process

POLL_INTERVAL_SECONDS = 0.05
_HEX_LINE_PATTERN = re.compile(rb"@((?:[0-9a-fA-F]{2})+)")


class Transport(Protocol):
    window_size: int  # the maximum number of outstanding requests

    def write(self, data: bytes) -> None: ...

    def read(self, byte_count: int, timeout: float) -> bytes:
        """Return `byte_count` bytes, or fewer if `timeout` seconds elapse first."""


class SerialTransport:
    window_size = 1  # the agent does not read during a request, and a UART FIFO holds few bytes

    def __init__(self, port: serial.SerialBase) -> None:
        self._port = port

    def write(self, data: bytes) -> None:
        with suppress(serial.SerialTimeoutException):  # reported later as a missing reply
            self._port.write(data)

    def read(self, byte_count: int, timeout: float) -> bytes:
        """Polls, because changing the port's timeout reconfigures the port and can drop bytes."""
        deadline = time.monotonic() + timeout
        data = self._port.read(byte_count)
        while len(data) < byte_count and time.monotonic() < deadline:
            data += self._port.read(byte_count - len(data))
        return data


class ProcessTransport:
    """Background threads do the pipe I/O, so that a hung target cannot block the caller."""

    window_size = 500

    def __init__(
        self, process: subprocess.Popen[bytes], log: IO[bytes], *, hex_lines: bool
    ) -> None:
        self._process, self._log = process, log
        self._send_queue: SimpleQueue[bytes] = SimpleQueue()
        self._receive_queue: SimpleQueue[bytes] = SimpleQueue()
        self._read_buffer = bytearray()
        Thread(target=self._write_pipe, args=[process.stdin], daemon=True).start()
        Thread(target=self._read_pipe, args=[process.stdout, hex_lines], daemon=True).start()

    def write(self, data: bytes) -> None:
        """Empty `data` closes the target's standard input."""
        self._send_queue.put(data)

    def read(self, byte_count: int, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        with suppress(Empty):
            while len(self._read_buffer) < byte_count:
                chunk = self._receive_queue.get(timeout=max(deadline - time.monotonic(), 0))
                if not chunk:
                    raise LinesiftError(self._describe_exit())
                self._read_buffer += chunk
        data = bytes(self._read_buffer[:byte_count])
        del self._read_buffer[:byte_count]
        return data

    def _write_pipe(self, pipe: IO[bytes] | None) -> None:
        if pipe:
            with suppress(OSError), pipe:
                for data in iter(self._send_queue.get, b""):
                    pipe.write(data)
                    pipe.flush()

    def _read_pipe(self, pipe: IO[bytes], hex_lines: bool) -> None:
        with suppress(ValueError), pipe:  # the log file may already be closed
            for chunk in pipe if hex_lines else iter(pipe.read1, b""):  # type: ignore[attr-defined]
                if not hex_lines:
                    self._receive_queue.put(chunk)
                elif match := _HEX_LINE_PATTERN.search(chunk):
                    self._receive_queue.put(bytes.fromhex(match[1].decode()))
                else:
                    self._log.write(chunk)
        self._receive_queue.put(b"")

    def _describe_exit(self) -> str:
        try:
            description = describe_exit_status(self._process.wait(1))
        except subprocess.TimeoutExpired:
            description = "closed its standard output"
        return ": ".join([f"the target {description}", *read_last_lines(self._log)[-1:]])


@contextmanager
def open_process_transport(board: Board, command: Sequence[str]) -> Iterator[Transport]:
    """Start `command` and connect to its standard streams.

    If `board.piece` is set, the requests are linked into the image: nothing is sent, and the
    replies are hex lines on stdout or stderr.
    """
    has_linked_input = bool(board.piece)
    with TemporaryFile() as log:
        streams = {
            "stdin": subprocess.DEVNULL if has_linked_input else subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT if has_linked_input else log,
        }
        with start_process(command, board.directory, **streams) as process:
            transport = ProcessTransport(process, log, hex_lines=has_linked_input)
            try:
                yield transport
            finally:
                transport.write(b"")


@contextmanager
def open_serial_transport(board: Board, *, timeout: float) -> Iterator[Transport]:
    """Retries for `timeout` seconds, because a USB port re-enumerates after flashing."""
    write_timeout = None if "://" in board.port else board.timeout  # some URL handlers reject it
    deadline = time.monotonic() + timeout
    while True:
        try:
            port = serial.serial_for_url(
                board.port,
                board.baud,
                exclusive=True,
                timeout=POLL_INTERVAL_SECONDS,
                write_timeout=write_timeout,
            )
            break
        except (OSError, ValueError) as error:
            if time.monotonic() >= deadline:
                cause = getattr(error, "strerror", None) or error
                raise LinesiftError(f"cannot open port {board.port}: {cause}") from error
            time.sleep(0.1)
    try:
        with port:
            yield SerialTransport(port)
    except serial.SerialException as error:
        raise LinesiftError(
            f"port {board.port} disconnected; check whether the board was unplugged or reset"
        ) from error
