"""Reads directories, label files and lists into corpus rows."""

import os
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from linesift_reference.errors import require
from linesift_reference.model.labels import STOCK_LABELS

from ..audio.discovery import AUDIO_SUFFIXES
from ..audio.reader import FilePath
from ..common.messages import emit_warning, format_count, prefix_errors
from .directories import CorpusDirectory, select_class_directories
from .labels import read_labels
from .lists import read_list
from .rows import KnownClasses, Row, normalise_name

type CorpusPaths = FilePath | Iterable[FilePath]
LAYOUTS_HINT = "use one directory per class, an Audacity label file per recording, or a CSV list"
IMPLICIT_GROUP_PATTERN = re.compile(r".*#[0-9a-f]{8}", re.S)


def read_rows(data: CorpusPaths, classes: Iterable[str] = ()) -> list[Row]:
    """Return the rows of one or more directories, lists or labelled recordings.

    `classes` are known class names. Together with the stock labels, they resolve ambiguous layouts.
    """
    known_classes = KnownClasses(classes)
    paths = list(map(Path, [data] if isinstance(data, str | os.PathLike) else data))
    for path in paths:
        require(path.exists(), f"{path}: no such file or directory")
        require(path.suffix != ".npz", f"{path}: is a model, not labelled audio")
    directories = {path: CorpusDirectory(path, known_classes) for path in paths if path.is_dir()}
    class_directories = select_class_directories(list(directories.values()))

    rows: list[Row] = []
    for path in paths:
        if path in directories:
            path_rows = directories[path].build_rows(
                is_class=directories[path] in class_directories
            )
        elif path.suffix.lower() in AUDIO_SUFFIXES:
            path_rows = read_labels(Row(path, ""), known_classes) or []
        else:
            path_rows = list(_read_list_rows(path, known_classes))
        unlabelled_files = [row.file for row in path_rows if not row.label]
        path_rows = [row for row in path_rows if row.label]
        require(path_rows, f"{path}: contains no labelled audio; {LAYOUTS_HINT}")
        if unlabelled_files:
            count_text = format_count(len(unlabelled_files), "recording")
            emit_warning(f"skipped {count_text} without labels, such as {unlabelled_files[0]}")
        rows += path_rows
    return _canonicalise_names(rows)


def is_implicit_group(group: str) -> bool:
    """Return whether `group` was generated for a recording that the corpus assigns to no group."""
    return bool(IMPLICIT_GROUP_PATTERN.fullmatch(group))


def _read_list_rows(path: Path, known_classes: KnownClasses) -> Iterator[Row]:
    """Yield the rows of a list. A label file overrides a row that has no start and end."""
    for row in read_list(path):
        labels = read_labels(row, known_classes) if row.covers_recording else None
        require(labels is not None or row.label, f"{row.origin}: the class column is empty")
        yield from [row] if labels is None else labels


def _canonicalise_names(rows: Iterable[Row]) -> list[Row]:
    """Replace each name with its first spelling, and assign implicit groups."""
    classes = {label: label for label in STOCK_LABELS}
    groups: dict[str, str] = {}
    styles: dict[str, str] = {}
    handsets: dict[str, str] = {}
    get_implicit_group = cache(_build_implicit_group)
    return [
        row._replace(
            label=_intern_spelling(row.label, classes),
            group=_intern_spelling(row.group, groups) or get_implicit_group(row.file),
            style=_intern_spelling(row.style, styles),
            handset=_intern_spelling(row.handset, handsets),
        )
        for row in rows
    ]


def _intern_spelling(name: str, spellings: dict[str, str]) -> str:
    return spellings.setdefault(
        normalise_name(name), unicodedata.normalize("NFC", " ".join(name.split()))
    )


def _build_implicit_group(file: Path) -> str:
    """Return a group name for `file` alone. A checksum distinguishes files with the same stem."""
    with prefix_errors(file), file.open("rb") as stream:
        stream.seek(file.stat().st_size // 2)
        return f"{file.stem}#{zlib.crc32(stream.read(1 << 16)):08x}"
