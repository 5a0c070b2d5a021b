"""Runs a board's commands without a shell, and kills their process groups afterwards."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from linesift_reference.errors import LinesiftError

_MAX_LOG_TAIL_BYTES = 1 << 18
_ERROR_LINE_PATTERN = re.compile(
    r"error(?!: ld returned)|undefined|overflow|not within|not fit|cannot", re.I
)


class CommandTimeoutError(LinesiftError):
    """A command exceeded its timeout and was killed."""


@contextmanager
def start_process(
    command: Sequence[str], working_directory: Path, **popen_options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Start `command` in a new process group, and kill the group when the context exits."""
    try:
        process = subprocess.Popen(
            command, cwd=working_directory, start_new_session=True, **popen_options
        )
    except OSError as error:
        raise LinesiftError(f"cannot run {command[0]}: {error.strerror}") from error
    try:
        yield process
    finally:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def run_command(
    command: Sequence[str], working_directory: Path, timeout: float, input_data: bytes = b""
) -> bytes:
    """Run `command` with `input_data` on its standard input, and return its standard output."""
    program_name = Path(command[0]).name
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(input_data)
        stdin.seek(0)
        streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        with start_process(command, working_directory, **streams) as process:
            try:
                status = process.wait(timeout)
            except subprocess.TimeoutExpired as error:
                message = f"{program_name} timed out after {timeout:g} s"
                raise CommandTimeoutError(message) from error
        if status:
            lines = read_last_lines(stdout) + read_last_lines(stderr) or ["no output"]
            cause = next(filter(_ERROR_LINE_PATTERN.search, lines), lines[-1])
            raise LinesiftError(f"{program_name} {describe_exit_status(status)}: {cause}")
        stdout.seek(0)
        return stdout.read()


def describe_exit_status(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was terminated by signal {-status} ({signal.strsignal(-status)})"


def read_last_lines(log: IO[bytes]) -> list[str]:
    """The non-blank lines in the last `_MAX_LOG_TAIL_BYTES` of `log`."""
    log.seek(max(log.seek(0, os.SEEK_END) - _MAX_LOG_TAIL_BYTES, 0))
    lines = log.read().decode(errors="replace").splitlines()
    return [line.strip() for line in lines if line.strip()]
