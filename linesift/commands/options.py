"""The options that several commands share."""

from argparse import ArgumentParser, Namespace
from typing import Any

from linesift_reference.model.frontend import FrontEnd

from ..audio.headerless import ENCODINGS, HeaderlessFormat, normalise_encoding
from ..common.options import inspect_keywords
from ..stock import STOCK_MODELS
from .arguments import add_arguments, add_overrides, get_keyword_values, parse_positive_integer

ENGINE_OPTIONS = ("engine", "bias", "silence_level")


def add_model_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        default="default",
        metavar="NAME|PATH",
        help=f"{', '.join(STOCK_MODELS)}, or a model file",
    )


def add_engine_options(parser: ArgumentParser) -> None:
    """Add the options of `Stream` in ENGINE_OPTIONS, which `get_engine_options` reads back."""
    from ..stream import Stream  # deferred: commands without these options do not load the engine

    add_arguments(parser, Stream, *ENGINE_OPTIONS)


def get_engine_options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments for `Stream`, `classify` and `evaluate`."""
    from ..stream import Stream

    keywords = inspect_keywords(Stream)
    return get_keyword_values(args, {name: keywords[name] for name in ENGINE_OPTIONS})


def add_headerless_options(parser: ArgumentParser) -> None:
    """Add --encoding, --rate and --channels, which `get_headerless_format` reads back."""
    group = parser.add_argument_group("audio without a header")
    group.add_argument(
        "--encoding",
        type=normalise_encoding,
        choices=ENCODINGS,
        metavar="NAME",
        help=f"{', '.join(ENCODINGS)}; needed for .raw, .pcm and raw standard input",
    )
    group.add_argument("--rate", type=parse_positive_integer, metavar="HZ", help="default: 8000")
    group.add_argument("--channels", type=parse_positive_integer, metavar="N", help="default: 1")


def get_headerless_format(args: Namespace) -> HeaderlessFormat:
    return HeaderlessFormat(args.encoding, args.rate, args.channels)


def add_front_end_options(parser: ArgumentParser) -> None:
    """Add an argument for each field of `FrontEnd`."""
    keywords = inspect_keywords(FrontEnd).values()
    add_overrides(parser.add_argument_group("front end, to match your recogniser"), keywords)


def get_front_end_options(args: Namespace) -> dict[str, Any]:
    """Return the fields of `FrontEnd` that were specified on the command line."""
    return get_keyword_values(args, inspect_keywords(FrontEnd))
