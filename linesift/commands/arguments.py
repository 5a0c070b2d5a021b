"""Derives command-line arguments from the option declarations of `common.options`."""

from argparse import SUPPRESS, ArgumentTypeError, BooleanOptionalAction, Namespace
from argparse import _ActionsContainer as ArgumentContainer  # a parser or an argument group
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..common.keywords import split_names
from ..common.options import Keyword, inspect_keywords


def add_arguments(container: ArgumentContainer, function: Callable[..., Any], *names: str) -> None:
    """Add an argument for each parameter of `function` in `names`, or for each with a help text."""
    keywords = inspect_keywords(function)
    for name in names or [name for name, keyword in keywords.items() if keyword.option.help]:
        _add_argument(container, keywords[name], keywords[name].default)


def add_overrides(container: ArgumentContainer, keywords: Iterable[Keyword]) -> None:
    """Add arguments whose default depends on the method or model; if absent, they stay unset."""
    for keyword in keywords:
        _add_argument(container, keyword, SUPPRESS)


def get_keyword_values(args: Namespace, keywords: Mapping[str, Keyword]) -> dict[str, Any]:
    """Return the values in `args` of the parameters in `keywords`, as keyword arguments."""
    return {
        name: dict(value or ()) if Mapping in keywords[name].types else value
        for name, value in vars(args).items()
        if name in keywords
    }


def _add_argument(container: ArgumentContainer, keyword: Keyword, default: Any) -> None:
    option, flag = keyword.option, keyword.name.replace("_", "-")
    settings: dict[str, Any] = {"dest": keyword.name, "default": default, "help": option.help}
    if bool not in keyword.types:
        settings |= {
            "type": option.parse or _select_parser(keyword.types),
            "metavar": option.metavar,
            "choices": option.choices or None,
        }
        if option.repeatable or Mapping in keyword.types:
            # argparse would append to the default.
            settings |= {"action": "append", "default": SUPPRESS if default is SUPPRESS else None}
    elif default is SUPPRESS:
        settings["action"] = BooleanOptionalAction
    elif default:
        settings["action"], flag = "store_false", f"no-{flag}"
    else:
        settings["action"] = "store_true"
    container.add_argument(*option.flags or [f"--{flag}"], **settings)


def _select_parser(types: Sequence[Any]) -> Callable[[str], Any]:
    """Return the function that converts an argument string to one of `types`."""
    parsers: dict[Any, Callable[[str], Any]] = {
        Mapping: parse_class_value,
        Sequence: split_names,
        float: float,
        int: int,
    }
    return next((parse for kind, parse in parsers.items() if kind in types), str)


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def parse_class_value(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        if name:
            return name, float(number)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not CLASS=NUMBER, as in speech=1")
