"""Builds the calls, legs and hold test sets from Debian packages, and scores models on them.

python benchmarks/public DIRECTORY [--model MODEL]... [--publish]
"""

import argparse
import re
from pathlib import Path

from compose import build_test_sets
from formatting import (
    format_activity_rows,
    format_speech_error_row,
    format_table,
    format_wake_up_rows,
)
from nets import list_stock_nets

import linesift

TITLE = "Public benchmark"
PAGE_PATH = Path(__file__).parents[2] / "docs" / "benchmark-data.md"


def score_model(directory: Path, model: str) -> dict[str, str]:
    calls, legs, hold = (
        linesift.evaluate(directory / name, model=model).as_dict()
        for name in ("calls", "legs", "hold")
    )
    return dict(
        [
            format_speech_error_row("`calls`", calls),
            *format_activity_rows("`legs`", legs),
            *format_wake_up_rows(hold),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="output directory for the audio and labels")
    parser.add_argument("-m", "--model", action="append", help="default: the stock nets")
    parser.add_argument("--seed", type=int, default=0, help="the published figures are for 0")
    parser.add_argument(
        "--publish", action="store_true", help=f"rewrite the table in {PAGE_PATH.name}"
    )
    args = parser.parse_args()
    if args.publish and (args.seed or args.model):
        parser.error("--publish is for the stock nets and seed 0")
    models = args.model or list_stock_nets()
    build_test_sets(args.directory, args.seed)
    table = format_table(TITLE, {model: score_model(args.directory, model) for model in models})
    print(table)
    if args.publish:
        page = re.sub(
            rf"^\| {TITLE} (.+\n)+", f"{table}\n", PAGE_PATH.read_text("utf-8"), flags=re.M
        )
        PAGE_PATH.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
