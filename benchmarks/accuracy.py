"""Prints the accuracy metrics of the model card as Markdown tables, with one column per model.

python benchmarks/accuracy.py CORPUS [--harper LIST DIRECTORY] [--model MODEL]... [--all]
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from public.formatting import Rows, format_table
from public.nets import list_stock_nets
from scores import details
from scores.corpus import VOICE_SETS, Corpus, HarperPaths
from scores.peer import SILERO
from scores.summary import summarise_scores

type Section = Callable[[Corpus, str], Rows]

SECTIONS_WITH_SILERO: dict[str, Section] = {
    "summary": summarise_scores,
    "calls": details.score_calls,
    **{name: partial(details.score_voice, name) for name in VOICE_SETS},
    "hold": details.score_hold,
    "tones": details.score_tones,
    "classes": details.score_classes,
}
SECTIONS: dict[str, Section] = SECTIONS_WITH_SILERO | {
    "delay": details.measure_delay,
    "styles": details.score_styles,
    "cold_start": details.score_cold_start,
    "calibration": details.measure_calibration,
    "engines": details.compare_engines,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="see docs/benchmark-data.md")
    parser.add_argument(
        "--harper",
        nargs=2,
        type=Path,
        metavar=("LIST", "DIRECTORY"),
        help="the Harper Valley label list, and the directory that its paths are relative to",
    )
    parser.add_argument(
        "-m", "--model", action="append", help="may be repeated; default: the stock nets"
    )
    parser.add_argument("--no-silero", action="store_true", help="omit the Silero VAD column")
    selection = parser.add_mutually_exclusive_group()
    selection.add_argument(
        "--only", action="append", choices=SECTIONS, help="may be repeated; default: summary"
    )
    selection.add_argument("--all", action="store_true", help="print every section")
    args = parser.parse_args()
    if "harper" in (args.only or ()) and not args.harper:
        parser.error("--only harper requires --harper LIST DIRECTORY")
    for path in (args.corpus, *(args.harper or ())):
        if not path.exists():
            parser.error(f"{path}: no such file or directory")
    return args


def main() -> None:
    args = parse_arguments()
    models = args.model or list_stock_nets()
    all_models = models if args.no_silero else [*models, SILERO]
    corpus = Corpus(args.corpus, all_models, args.harper and HarperPaths(*args.harper))
    for name in SECTIONS if args.all else args.only or ["summary"]:
        section_models = all_models if name in SECTIONS_WITH_SILERO else models
        columns = {model: dict(SECTIONS[name](corpus, model)) for model in section_models}
        if any(columns.values()):
            print(format_table(name, columns), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
