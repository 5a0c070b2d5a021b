"""Compiles and links a board's firmware image in a temporary directory."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from linesift_reference.errors import LinesiftError

from .agent_files import AGENT_DIRECTORY
from .board import SUPPORT_DIRECTORY, Board, Command, Placeholders
from .processes import run_command


class BuildDirectory:
    """One board's build directory. `flags` are appended to the board's `compiler` command."""

    def __init__(self, board: Board, path: Path, flags: Sequence[str]) -> None:
        self.board, self.path = board, path
        self.generated_directory = path / "generated"
        self.image_path = path / "image.elf"
        self.input_path = path / "input.bin"
        self.input_path.touch()
        self._compiler = [*board.expand_placeholders(board.compiler), *flags]
        self._object_ids = count()

    def compile_sources(self, sources: Sequence[Path], flags: Sequence[str] = ()) -> list[str]:
        """Return the object paths; empty if the board's own build system compiles the sources."""
        if not self.board.links_objects:
            return []
        objects = [str(self.path / f"{path.stem}.{next(self._object_ids)}.o") for path in sources]
        include_flags = [f"-I{self.generated_directory}", f"-I{AGENT_DIRECTORY}"]
        commands = [
            [*self._compiler, *include_flags, *flags, "-c", str(source_path), "-o", object_path]
            for source_path, object_path in zip(sources, objects, strict=True)
        ]
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            list(pool.map(self._run_build_command, commands))
        finally:
            pool.shutdown(cancel_futures=True)
        return objects

    def link_image(self, objects: Sequence[str]) -> None:
        self.image_path.unlink(missing_ok=True)
        values: Placeholders = {
            "compiler": self._compiler,
            "objects": [*self._board_objects, *objects],
        }
        try:
            for command in self.board.build:
                self._run_build_command(self._expand_command(command, values))
        except LinesiftError as error:
            if re.search(r"not (within|fit in) region|region .* overflowed", str(error)):
                raise LinesiftError(
                    f"the image is too large for the board's memory: {error}"
                ) from error
            raise

    def measure_flash_bytes(self, objects: Sequence[str]) -> int | None:
        """The bytes that `objects` and their C library dependencies add to an empty image."""
        if not self.board.links_objects:
            return None
        image_sizes = []
        for image_objects in (self.compile_sources([SUPPORT_DIRECTORY / "empty.c"]), objects):
            self.link_image(image_objects)
            try:
                image_sizes.append(_count_loadable_bytes(self.image_path))
            except ELFError, FileNotFoundError:
                return None
        return image_sizes[1] - image_sizes[0]

    def flash_image(self) -> None:
        for command in self.board.flash:
            self._run_build_command(self._expand_command(command, {}))

    def get_run_command(self, counter_options: Sequence[str] = ()) -> list[str]:
        return self._expand_command(self.board.run, {"counter": list(counter_options)})

    @cached_property
    def _board_objects(self) -> list[str]:
        sources = self.board.expand_placeholders(self.board.sources)
        return self.compile_sources([Path(source) for source in sources])

    def _expand_command(self, command: Command, values: Placeholders) -> list[str]:
        paths = {
            "work": self.path,
            "generated": self.generated_directory,
            "image": self.image_path,
            "input": self.input_path,
        }
        return self.board.expand_placeholders(command, {**paths, **values})

    def _run_build_command(self, command: Sequence[str]) -> bytes:
        return run_command(command, self.board.directory, self.board.build_timeout)


@contextmanager
def create_build_directory(board: Board, flags: Sequence[str]) -> Iterator[BuildDirectory]:
    with TemporaryDirectory(prefix="linesift-") as temporary_directory:
        yield BuildDirectory(board, Path(temporary_directory), flags)


def _count_loadable_bytes(image_path: Path) -> int:
    with image_path.open("rb") as file:
        return sum(
            section["sh_size"]
            for section in ELFFile(file).iter_sections()
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_type"] != "SHT_NOBITS"
        )
