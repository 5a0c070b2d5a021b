"""Compiles a generated directory into a shared library, and calls it through CFFI."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cffi
import numpy as np
from numpy.typing import NDArray

from linesift_reference.errors import LinesiftError, require
from linesift_reference.model.model import Model
from linesift_reference.signals import HOP, RATE, Floats, Ints, Samples, to_pcm

from ..engine.build import list_runtime_symbols, list_struct_declarations
from ..generate.checked_in import find_library_files
from ..generate.render import FIRMWARE_DIRECTORY
from ..quantise import quantise_model
from ..quantise.constants import build_constant_tables
from ..quantise.schema import Pointers, Struct, Table, iterate_leaves

DECIMATOR_WORD_COUNT = 128  # 64-bit words; an upper bound on sizeof(lsift_decimator_t)
FUNCTION_DECLARATIONS = """
    size_t lsift_get_state_size(void);
    int lsift_init(void *state, const lsift_model_t *);
    int lsift_set_mfcc(void *state, int enabled);
    int lsift_decimator_init(void *decimator, int32_t rate);
    int lsift_decimator_set_rate(void *decimator, int32_t rate);
    int lsift_decimate(void *decimator, void *in, size_t, size_t stride, void *out, size_t);
    int lsift_trace_hops(void *state, void *pcm, size_t, void *trace);
"""


def compile_library(directory: Path, compiler: Sequence[str], output_path: Path) -> None:
    """Build `directory` and the harness into `output_path`. `compiler` is a command with flags."""
    paths = find_library_files(directory)
    sources = [path for path in paths if path.suffix == ".c"]
    includes = dict.fromkeys(f"-I{path.parent.absolute()}" for path in paths)
    command = [compiler[0], "-std=c99", "-O2", *compiler[1:], "-shared", "-fPIC", *includes]
    command += [str(path.absolute()) for path in [*sources, FIRMWARE_DIRECTORY / "host/harness.c"]]
    try:
        process = subprocess.run(
            [*command, "-o", output_path], capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise LinesiftError(f"cannot run the C compiler {compiler[0]}: {error.strerror}") from error
    lines = process.stderr.splitlines() or ["no message"]
    error_line = next((line for line in lines if "error" in line), lines[-1])
    require(process.returncode == 0, f"{directory} does not compile: {error_line}")


class CompiledLibrary:
    def __init__(self, path: Path, symbol: str, model: Model) -> None:
        self._model, self._quantised = model, quantise_model(model)
        self._ffi = cffi.FFI()
        table_declarations = [
            f"extern {table.ctype} {name}[{table.values.size}];"
            for name, table in build_constant_tables().items()
        ]
        symbol_declarations = [f"extern char {name};" for name in list_runtime_symbols()]
        symbol_declarations += [f"extern lsift_model_t {symbol};", FUNCTION_DECLARATIONS]
        self._ffi.cdef(
            "\n".join([*list_struct_declarations(), *table_declarations, *symbol_declarations])
        )
        try:
            self._lib: Any = self._ffi.dlopen(str(path))
        except OSError as error:
            raise LinesiftError(
                f"the generated code does not link: {str(error).split(': ')[-1]}"
            ) from error
        require(hasattr(self._lib, symbol), f"the generated code has no model named {symbol}")
        self._model_pointer = self._ffi.addressof(self._lib, symbol)
        actual_hash = self._ffi.string(self._model_pointer.hash).decode("latin-1")
        require(
            actual_hash == model.hash,
            f"{symbol} in the generated code is model {actual_hash}, not {model.hash}",
        )
        self._state = self._ffi.new("int64_t[]", self._lib.lsift_get_state_size() // 8 + 1)
        self.has_decimator = hasattr(self._lib, "lsift_decimate")  # the file is optional
        self._decimator = self._ffi.new("int64_t[]", DECIMATOR_WORD_COUNT)
        if self.has_decimator:
            self._lib.lsift_decimator_init(self._decimator, RATE)

    def find_table_mismatches(self) -> list[str]:
        """Describe each compiled table or field that differs from the quantiser's, used or not."""
        ffi, model = self._ffi, self._model_pointer
        method_tables = ffi.cast(f"lsift_{self._model.method}_tables_t *", model.tables)
        names = [ffi.string(model.names[i]) for i in range(len(self._model.classes))]
        names_differ = names != [name.encode() for name in self._model.classes]
        return [
            *self._compare_fields(build_constant_tables(), self._lib, ""),
            *self._compare_fields(self._quantised.fields, model, ""),
            *self._compare_fields(
                self._quantised.method_fields, method_tables, f"{self._model.method}_"
            ),
            *(["the class names differ"] if names_differ else []),
        ]

    def reset(self, *, mfcc: bool = True) -> None:
        status = self._lib.lsift_init(self._state, self._model_pointer)
        require(status == 0, f"lsift_init rejected model {self._model.hash} with status {status}")
        self._lib.lsift_set_mfcc(self._state, mfcc)

    def trace_hops(self, samples: Samples) -> Ints:
        """Push the whole hops of `samples`, and return one row of lsift_trace per hop."""
        rows = np.empty((len(samples) // HOP, self._quantised.capacities["TRACE"]), np.int32)
        pcm, trace_buffer = self._ffi.from_buffer(to_pcm(samples)), self._ffi.from_buffer(rows)
        status = self._lib.lsift_trace_hops(self._state, pcm, len(rows), trace_buffer)
        require(status == 0, "lsift_push did not return exactly one result per hop")
        return rows

    def decimate(self, interleaved: NDArray[np.int16], sample_rate: int) -> Floats:
        """Decimate channel 0 of `interleaved` (samples x channels) from `sample_rate` to 8 kHz."""
        output, to_buffer = np.empty(len(interleaved), np.int16), self._ffi.from_buffer
        self._lib.lsift_decimator_set_rate(self._decimator, sample_rate)
        output_count = self._lib.lsift_decimate(
            self._decimator,
            to_buffer(interleaved),
            *interleaved.shape,
            to_buffer(output),
            len(output),
        )
        return output[: max(output_count, 0)].astype(float)

    def _compare_fields(self, fields: Struct, struct: Any, prefix: str) -> Iterator[str]:
        for leaf in iterate_leaves(fields):
            name, actual = prefix + "_".join(leaf.path), leaf.read(struct)
            match leaf.value:
                case Table(values):
                    mismatch_indices = np.flatnonzero(
                        self._ffi.unpack(actual, values.size) != values
                    )
                    for i in mismatch_indices[:1].tolist():
                        yield f"{name}[{i}] is {actual[i]}, expected {values[i]}"
                case Pointers(_, symbols):
                    for i, symbol in enumerate(symbols):
                        is_defined = hasattr(self._lib, symbol)
                        if not is_defined or actual[i] != self._ffi.addressof(self._lib, symbol):
                            yield f"{name}[{i}] is not {symbol}"
                case number if actual != number:
                    yield f"{name} is {actual}, expected {number}"
