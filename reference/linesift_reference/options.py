"""Option declarations.

An option is declared once, as a parameter of the function that implements it:

    hold_out: Annotated[float, Option("help text", "METAVAR", limits=(0.0, 0.5))] = 0.2

`validate_options` derives the keyword check from that, and `linesift.commands.arguments` the
command-line argument.
"""

import inspect
from annotationlib import Format
from collections.abc import Callable, Sequence
from functools import wraps
from os import PathLike
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeAliasType, get_args, get_origin

from .errors import OptionError, require, require_in_range


class Option(NamedTuple):
    """The properties of an option that its name, type and default do not determine."""

    help: str | None = None
    metavar: str | None = None
    flags: Sequence[str] = ()  # default: --name, or --no-name for a bool that defaults to True
    choices: Sequence[str] = ()  # default: the values of a `Literal` annotation
    limits: tuple[float, float] | None = None  # inclusive; two ints require an int
    parse: Callable[[str], Any] | None = None  # converts the argument; default: by annotation
    check: Callable[[Any], object] | None = None  # raises `LinesiftError` for an invalid value
    repeatable: bool = False  # the command line collects the values in a list


class Keyword(NamedTuple):
    """A parameter with a default, and its declaration."""

    name: str
    default: Any
    types: tuple[Any, ...]  # members of the annotation's union, without type arguments
    option: Option

    @property
    def is_path(self) -> bool:
        return any(isinstance(kind, type) and issubclass(kind, PathLike) for kind in self.types)

    def check_value(self, value: Any) -> None:
        """Raise an error if `value` violates the declared `choices`, `limits` or `check`."""
        if value is None and self.default is None:
            return
        if choices := self.option.choices:
            message = f"{self.name} must be one of {', '.join(choices)}, not {value!r}"
            require(value in choices, message, OptionError)
        if self.option.limits:
            require_in_range(self.name, value, *self.option.limits)
        if self.option.check:
            self.option.check(value)


def inspect_keywords(function: Callable[..., Any]) -> dict[str, Keyword]:
    """Return the parameters of `function` that have a default, in signature order."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    return {
        name: _build_keyword(parameter)
        for name, parameter in signature.parameters.items()
        if parameter.default is not parameter.empty
    }


def validate_options[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Decorator that checks each keyword argument of `function` against its declaration."""

    @wraps(function)
    def call_with_checks(*arguments: P.args, **options: P.kwargs) -> T:
        for name, keyword in inspect_keywords(function).items():
            if name in options:
                keyword.check_value(options[name])
        return function(*arguments, **options)

    return call_with_checks


def _build_keyword(parameter: inspect.Parameter) -> Keyword:
    annotation, option = parameter.annotation, Option()
    if get_origin(annotation) is Annotated:
        annotation, option = get_args(annotation)
    members = _flatten_union(annotation)
    for member in members:
        if get_origin(member) is Literal:
            option = option._replace(choices=get_args(member))
    types = tuple(get_origin(member) or member for member in members)
    return Keyword(parameter.name, parameter.default, types, option)


def _flatten_union(annotation: Any) -> list[Any]:
    """Return the members of `annotation`, with nested unions and `type` aliases expanded."""
    if isinstance(annotation, TypeAliasType):
        return _flatten_union(annotation.__value__)
    if isinstance(annotation, UnionType):
        return [member for part in get_args(annotation) for member in _flatten_union(part)]
    return [annotation]
