"""Locates the library in a generated directory that a user may have rearranged or extended."""

import re
from pathlib import Path

from linesift_reference.errors import require
from linesift_reference.model.model import Model

from .manifest import read_manifest
from .output_directory import DEFAULT_SYMBOL
from .render import list_runtime_files

TEST_CODE_PREFIXES = ("lsift_agent", "lsift_vectors")


def find_library_files(directory: Path) -> list[Path]:
    """Return the C sources and headers under `directory`, excluding programs and test code.

    If `directory` contains only tables, the packaged runtime's files are appended.
    """
    paths = sorted(directory.rglob("*.[ch]"))
    require(paths, f"{directory}: contains no .c or .h files")
    if not any(path.name == "linesift.c" for path in paths):
        paths += list_runtime_files()
    return [
        path
        for path in paths
        if not path.name.startswith(TEST_CODE_PREFIXES)
        and not (path.suffix == ".c" and re.search(rb"\bmain *\(", path.read_bytes()))
    ]


def find_symbol(directory: Path, model: Model) -> str:
    """Return the C symbol of `model` from the manifest, or DEFAULT_SYMBOL without a manifest."""
    symbols_by_hash = {entry.hash: name for name, entry in read_manifest(directory).models.items()}
    require(
        model.hash in symbols_by_hash or not symbols_by_hash,
        f"wrong model: {directory} contains {', '.join(symbols_by_hash)}, not {model.hash}; "
        "select the matching model with --model",
    )
    return symbols_by_hash.get(model.hash, DEFAULT_SYMBOL)
