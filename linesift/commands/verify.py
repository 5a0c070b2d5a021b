"""Compile generated C, and compare every frame at every stage with the float reference."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from linesift_codegen.verify import RunResult, verify_model
from linesift_reference.errors import require

from ..audio.recordings import read_recordings
from ..stock import load_model
from . import print_message
from .options import add_headerless_options, add_model_option, get_headerless_format


def configure_parser(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  linesift verify
  linesift verify --model mine.npz --dir third_party/sift --cc clang --cflags="-Os" call.wav"""
    parser.add_argument("files", nargs="*", metavar="FILE", help="default: the demo call")
    add_model_option(parser)
    parser.add_argument("--dir", type=Path, help="a generated directory; default: a fresh one")
    parser.add_argument("--name", metavar="SYMBOL", help="the model's name in C")
    parser.add_argument(
        "--cc", type=shlex.split, default=os.environ.get("CC") or "cc", help="default: $CC or cc"
    )
    parser.add_argument(
        "--cflags", type=shlex.split, default="", help='more flags, as in --cflags="-O3 -mavx2"'
    )
    add_headerless_options(parser)


def run_command(args: Namespace) -> int:
    model = load_model(args.model)
    require(args.cc, "--cc is empty; specify a compiler command")
    recordings = read_recordings(args.files, get_headerless_format(args))
    report = verify_model(
        model,
        list(recordings.values()),
        directory=args.dir,
        symbol=args.name,
        compiler=[*args.cc, *args.cflags],
    )
    for name, result in zip([*recordings, "the decimator"], report.runs, strict=False):
        print(_format_table(name, result), flush=True)
        for failure in result.describe_failures():
            print_message(f"{name}: {failure}")
    for failure in report.failures:
        print_message(failure)
    print(f"model {model.hash}: {'passed' if report.passed else 'FAILED'}")
    return int(not report.passed)


def _format_table(name: str, result: RunResult) -> str:
    end_to_end = result.end_to_end
    lines = [
        f"{name}: {end_to_end.frame_count} frames" if end_to_end else f"{name}: every rate",
        f"  {'stage':<16}{'worst':>10}{'bound':>10}{'RMS':>10}{'bound':>10}",
    ]
    for stage, errors in result.stages.stage_errors.items():
        values = (errors.max_error, errors.max_error_bound, errors.rms, errors.rms_bound)
        cells = "".join(f"{value:>10.4f}" for value in values)
        lines.append(f"  {stage:<16}{cells}  {_format_status(errors.passed)}")
    if end_to_end:
        lines += [
            f"  end to end, the cepstra differ by {end_to_end.mfcc_rms:.4f} RMS "
            f"and {end_to_end.label_agreement:.2%} of the labels agree;",
            f"  {end_to_end.mismatch_count} of {end_to_end.compared_count} frames "
            "differ in a score, "
            f"and {end_to_end.max_mismatch_count} may  {_format_status(end_to_end.passed)}",
        ]
    return "\n".join(lines)


def _format_status(passed: bool) -> str:
    return "ok" if passed else "OUT OF BOUNDS"
