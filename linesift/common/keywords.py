"""Normalises the keyword arguments of the public API."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any

import numpy as np


def to_builtin(value: Any) -> Any:
    """Convert NumPy values to built-in types, which are JSON-serialisable and cannot overflow."""
    if isinstance(value, Mapping):
        return {name: to_builtin(item) for name, item in value.items()}
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def convert_numpy_options[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Decorator that applies `to_builtin` to the keyword arguments of `function`."""

    @wraps(function)
    def call_with_builtins(*arguments: P.args, **options: P.kwargs) -> T:
        return function(*arguments, **to_builtin(options))

    return call_with_builtins


def split_names(text: str, known_names: Iterable[str] = ()) -> list[str]:
    """Split `text` at commas, except at those inside one of `known_names`."""
    names_with_commas = sorted((name for name in known_names if "," in name), key=len, reverse=True)
    pattern = "|".join([*map(re.escape, names_with_commas), "[^,]"])
    return [name.strip() for name in re.findall(f"(?:{pattern})+", text, re.I) if name.strip()]
