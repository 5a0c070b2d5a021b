"""Test vectors for a target without a byte stream, and the comparison of its trace dump."""

import json
import re
from pathlib import Path

import numpy as np

from linesift_codegen.engine.host import FixedEngine
from linesift_codegen.generate.c_text import check_symbol
from linesift_codegen.quantise import quantise_model
from linesift_codegen.verify.comparator import Comparator
from linesift_reference.errors import require
from linesift_reference.model.model import Model
from linesift_reference.signals import HOP, Ints, Samples, to_pcm

from .agent_files import render_template, write_files
from .report import RecordingResult, Report

VECTOR_FILES = ("lsift_vectors.c", "lsift_input.raw", "lsift_expected.csv")
_INTEGER_PATTERN = re.compile(r"[-+]?(?:(0x[0-9a-f]{1,8})|[0-9]{1,10})", re.I)


def export_vectors(
    output_directory: Path, model: Model, samples: Samples, symbol: str, *, mfcc: bool = True
) -> list[Path]:
    check_symbol(symbol)
    trace = FixedEngine(model, mfcc=mfcc).trace_hops(samples)
    frame_count, trace_width = trace.shape
    hops = to_pcm(samples)[: frame_count * HOP].reshape(frame_count, HOP)
    column_names = [
        f"{probe.stage}[{i}]" for probe in quantise_model(model).probes for i in range(probe.width)
    ]
    csv_lines = (",".join(map(str, row)) + "\n" for row in [column_names, *trace.tolist()])
    source = render_template(
        VECTOR_FILES[0],
        model,
        mfcc=mfcc,
        symbol=symbol,
        hops=hops.tolist(),
        frame_count=frame_count,
        trace_width=trace_width,
    )
    contents = source, hops.astype("<i2").tobytes(), "".join(csv_lines).encode()
    return write_files(output_directory, dict(zip(VECTOR_FILES, contents, strict=True)))


def compare_dump(dump_path: Path, model: Model, samples: Samples, *, mfcc: bool = True) -> Report:
    expected = FixedEngine(model, mfcc=mfcc).trace_hops(samples)
    actual, hint = _read_dump(dump_path)
    trace_width = expected.shape[1]
    frame_count = min(len(expected), len(actual) // trace_width)
    comparator = Comparator(quantise_model(model).probes, exact=True)
    actual_trace = actual[: frame_count * trace_width].reshape(frame_count, trace_width)
    comparator.add_traces(expected[:frame_count], actual_trace)
    result = RecordingResult(str(dump_path), frame_count, comparator.first_difference)
    report = Report("dump", model.hash, [result])
    if len(actual) != expected.size:
        report.error = (
            f"{dump_path} contains {len(actual):,} values, expected {expected.size:,} "
            f"({len(expected):,} frames of {trace_width}) for this model and audio{hint}"
        )
    return report


def _read_dump(path: Path) -> tuple[Ints, str]:
    """Return the values, and an error message suffix that names the first skipped numeric line."""
    data = path.read_bytes()
    # The first value is a level from 1 to 32767, so the position of its two zero bytes identifies
    # a binary dump and its byte order.
    if b"\0\0" in (data[:2], data[2:4]):
        byte_order = ">" if data[:2] == b"\0\0" else "<"
        require(len(data) % 4 == 0, f"{path}: binary dump size {len(data)} is not a multiple of 4")
        return np.frombuffer(data, f"{byte_order}i4"), ""
    values, hint = [], ""
    lines = data.decode(json.detect_encoding(data), "replace").splitlines()
    for line_number, line in enumerate(lines, 1):
        # A debugger prefixes each line with an address and a colon.
        tokens = re.findall(r'[^\s,;"]+', line.rpartition(":")[2] if line[:2] == "0x" else line)
        matches = [match for match in map(_INTEGER_PATTERN.fullmatch, tokens) if match]
        if len(matches) == len(tokens):  # any other line is a heading or a log message
            values += [int(match[0], 16 if match[1] else 10) for match in matches]
        elif not hint and _INTEGER_PATTERN.match(tokens[0]):
            hint = f"; line {line_number} was skipped because it contains a non-integer token"
    array = np.array(values, np.int64)
    return np.where(array >> 31 == 1, array - 2**32, array), hint  # uint32 values become int32
