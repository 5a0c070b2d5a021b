"""Checks that a board's toolchain and emulator are installed."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from linesift_reference.errors import LinesiftError

from .board import Board
from .processes import run_command


def describe_missing_tools(board: Board) -> str | None:
    """A message that lists the missing tools and their packages, or None if all are installed."""
    commands = [board.compiler, *board.build, *board.flash, board.run]
    programs = [*board.tools, *(command[0] for command in commands if command)]
    # Skip programs that are named by a placeholder or a path: the build may create them.
    names = [
        name for name in dict.fromkeys(programs) if Path(name).name == name and "{" not in name
    ]
    missing_tools = [name for name in names if not shutil.which(name)]
    if not missing_tools and board.packages and board.compiler and not _has_libc_headers(board):
        missing_tools = [f"the C library of {board.compiler[0]}"]
    if not missing_tools:
        return None
    install_hint = f": apt-get install {' '.join(board.packages)}" if board.packages else ""
    return f"needs {', '.join(missing_tools)}{install_hint}"


def _has_libc_headers(board: Board) -> bool:
    with TemporaryDirectory() as temporary_directory:
        source_path = Path(temporary_directory, "probe.c")
        source_path.write_text("#include <string.h>\n")
        arguments = ["-c", str(source_path), "-o", str(source_path.with_suffix(".o"))]
        command = [*board.expand_placeholders(board.compiler), *arguments]
        try:
            run_command(command, board.directory, board.build_timeout)
        except LinesiftError as error:
            return "string.h" not in str(error)  # the build reports any other compiler error
    return True
