"""Reproduce both papers on a corpus: python benchmarks/papers CORPUS [--page docs/papers.md]"""

import argparse
import re
import sys
import time
from pathlib import Path

import mixtures
import stock
import templates
import thresholds

from linesift import LinesiftError
from linesift.corpus import read_clips
from linesift_reference.clips import Clip


def read_split(corpus: Path, name: str) -> list[Clip]:
    list_path = corpus / f"{name}.tsv"
    return read_clips(list_path if list_path.exists() else corpus / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpus", type=Path, help="contains train and dev, as directories or .tsv lists"
    )
    parser.add_argument(
        "--page", type=Path, help="update this page's tables, and the plot in its directory"
    )
    parser.add_argument(
        "--draws", type=int, default=3, help="number of random 17-minute training sets for paper A"
    )
    args = parser.parse_args()
    start_time = time.monotonic()
    train, test = read_split(args.corpus, "train"), read_split(args.corpus, "dev")
    plot_path = (args.page.parent if args.page else Path()) / "thresholds.png"
    tables = {}
    for experiment in (
        mixtures.run_experiments(train, test, args.draws),
        thresholds.run_experiments(train, test, plot_path),
        templates.run_experiments(train, test),
        stock.run_experiments(test),
    ):
        for name, table in experiment:
            print(f"{name}\n\n{table}\n", flush=True)
            tables[name] = table
    if args.page:
        text = re.sub(
            r"<!-- (.+) -->\n(\|.*\n)*",
            lambda match: f"<!-- {match[1]} -->\n{tables[match[1]]}\n",
            args.page.read_text("utf-8"),
        )
        args.page.write_text(text, "utf-8")
    print(f"Wrote {plot_path}. Took {time.monotonic() - start_time:.0f} s.")


try:
    main()
except LinesiftError as error:
    sys.exit(f"papers: {error}")
