"""Infers which directory names of a corpus are classes, which are groups, and which are neither.

Only names and label files distinguish `speech/anna/` from `corpus/speech/` or `calls/july/`. An
ambiguous layout raises an error.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from linesift_reference.errors import LinesiftError, require
from linesift_reference.model.labels import MUSICAL_LABELS

from ..audio.discovery import find_recordings
from .labels import read_labels
from .rows import KnownClasses, Row, normalise_name


class RecordingEntry(NamedTuple):
    file: Path
    directories: tuple[str, ...]  # path components between the corpus directory and the file
    labels: list[Row] | None  # None without a label file


class CorpusDirectory:
    """A directory argument, with the recordings below it."""

    def __init__(self, path: Path, known_classes: KnownClasses) -> None:
        self.path, self._known_classes = path, known_classes
        self.absolute_path = Path(os.path.abspath(path))  # noqa: PTH100 (does not resolve symlinks)
        self.entries = [
            RecordingEntry(
                file, file.relative_to(path).parts[:-1], read_labels(Row(file, ""), known_classes)
            )
            for file in find_recordings(path)
        ]
        self.unlabelled_entries = [entry for entry in self.entries if entry.labels is None]
        self.subdirectories = sorted(
            {entry.directories[0] for entry in self.entries if entry.directories}
        )

    def is_class(self) -> bool | None:
        """Return True for a class directory, False for a parent of classes, None if ambiguous."""
        own_priority = self._known_classes.get_priority(self.absolute_path.name)
        subdirectory_priority = max(
            map(self._known_classes.get_priority, self.subdirectories), default=0
        )
        return (
            None if own_priority == subdirectory_priority else own_priority > subdirectory_priority
        )

    def is_corpus_root(self) -> bool:
        """Return whether the subdirectories are unambiguously classes.

        `hold/music` and `hold/song` are not: they could be two groups of the class `hold`.
        """
        known_names = {
            normalise_name(name) for name in self.subdirectories if name in self._known_classes
        }
        return len(known_names) > 1 and known_names != set(MUSICAL_LABELS)

    def build_rows(self, *, is_class: bool) -> list[Row]:
        """Return all rows. A recording without label file or class directory has an empty label."""
        classes = {self.absolute_path.name} if is_class else self._find_class_subdirectories()
        rows: list[Row] = []
        for file, directories, labels in self.entries:
            name, group, *_ = *([self.absolute_path.name] if is_class else []), *directories, "", ""
            recording_rows = (
                [Row(file, name if name in classes else "")] if labels is None else labels
            )
            rows += (row._replace(group=group) for row in recording_rows)
        return rows

    def _find_class_subdirectories(self) -> set[str]:
        labels = {normalise_name(row.label) for entry in self.entries for row in entry.labels or ()}
        known_subdirectories = {
            name
            for name in self.subdirectories
            if name in self._known_classes or normalise_name(name) in labels
        }
        label_file_flags: dict[str, list[bool]] = defaultdict(list)
        for entry in self.entries:
            label_file_flags["".join(entry.directories[:1])].append(entry.labels is not None)
        if known_subdirectories:
            # Their siblings are classes too, unless most of their recordings have label files.
            return known_subdirectories | {
                name
                for name in self.subdirectories
                if _is_at_most_half_true(label_file_flags[name])
            }

        nested_entries = [entry for entry in self.unlabelled_entries if entry.directories]
        for entry in nested_entries:
            if nested_classes := [
                name for name in entry.directories[1:] if name in self._known_classes
            ]:
                raise LinesiftError(
                    f"{self.path}: its subdirectories, such as {entry.directories[0]}, would be "
                    f"the classes, but class {nested_classes[0]} is nested deeper; pass the "
                    "parents of the class directories, or name the classes with --classes"
                )
        if len(self.unlabelled_entries) == len(self.entries):
            return set(self.subdirectories)
        if 2 * len(nested_entries) > len(self.entries):
            raise LinesiftError(
                f"{self.path}: only a minority of the recordings have label files, so directory "
                f"{nested_entries[0].directories[0]} may or may not be a class; name the "
                "classes with --classes, or pass only the labelled recordings"
            )
        return set()


def select_class_directories(directories: Sequence[CorpusDirectory]) -> list[CorpusDirectory]:
    """Return the `directories` that are themselves classes, as in the expansion of `data/*`."""
    is_class_by_directory = {directory: directory.is_class() for directory in directories}
    class_directories = [directory for directory in directories if is_class_by_directory[directory]]
    ambiguous_directories = [
        directory
        for directory in directories
        if is_class_by_directory[directory] is None and not _is_mostly_labelled(directory)
    ]
    if len(directories) < 2 or not ambiguous_directories:
        return class_directories
    if not any(
        directory.subdirectories or directory.entries != directory.unlabelled_entries
        for directory in directories
    ):
        return list(directories)
    if class_directories and _is_complete_sibling_set(directories):  # same as passing the parent
        return class_directories + ambiguous_directories
    if not class_directories and any(directory.is_corpus_root() for directory in directories):
        # One is a corpus root, so the others are too.
        return []
    for directory in ambiguous_directories:
        require(
            not directory.subdirectories and not class_directories,
            f"{directory.path}: may be a class, or a directory of classes"
            f"{''.join(f' such as {name}' for name in directory.subdirectories[:1])}; pass the "
            "parent of the class directories, or name the classes with --classes",
        )
    return class_directories


def _is_mostly_labelled(directory: CorpusDirectory) -> bool:
    return not _is_at_most_half_true([entry.labels is not None for entry in directory.entries])


def _is_at_most_half_true(flags: Sequence[bool]) -> bool:
    return 2 * sum(flags) <= len(flags)


def _is_complete_sibling_set(directories: Sequence[CorpusDirectory]) -> bool:
    siblings = directories[0].absolute_path.parent.glob("[!.]*/")
    return {directory.absolute_path for directory in directories} == set(siblings)
