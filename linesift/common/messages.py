"""Formatting of errors and warnings, and imports of optional dependencies."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from linesift_reference.errors import LinesiftError


class LinesiftWarning(UserWarning):
    """A recoverable problem with an input; processing continued."""


def emit_warning(message: str) -> None:
    warnings.warn(message, LinesiftWarning, stacklevel=2)


def describe_error(error: Exception) -> str:
    """Return the message of `error` without errno or file name. `strerror` may be None."""
    return getattr(error, "strerror", None) or str(error)


@contextmanager
def prefix_errors(prefix: object) -> Iterator[None]:
    """Re-raise a `LinesiftError` or `OSError` as a `LinesiftError` that starts with `prefix`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (LinesiftError, OSError) as error:
        raise LinesiftError(f"{prefix}: {describe_error(error)}") from error


def import_extra(module: str, extra: str, reason: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise LinesiftError(
            f"{reason} needs the {extra} extra: pip install 'linesift[{extra}]'"
        ) from error


def escape_unprintable(text: object) -> str:
    """Escape line breaks and control characters in `text`; file names may contain them."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
