"""One module per command, each with `configure_parser(parser)` and `run_command(args) -> int`."""

import sys

from ..common.messages import escape_unprintable


class UsageError(Exception):
    """An invalid combination of options. The command prints its usage and exits with status 2."""


def print_message(message: object) -> None:
    """Write `message` as one line to standard error, above the progress bar if there is one."""
    clear_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    sys.stderr.write(f"{clear_line}linesift: {escape_unprintable(message)}\n")
