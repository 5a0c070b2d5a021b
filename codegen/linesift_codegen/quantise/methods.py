"""Loads the quantiser module of a method."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Protocol, cast

from linesift_reference.model.model import Model

from .tables import MethodTables


class Quantiser(Protocol):
    """Interface of a method's module in this package."""

    # Optional C modules: each is enabled by LSIFT_USES_<PART>, and may have lsift_<part>.h and .c.
    PARTS: tuple[str, ...]  # in header include order
    LIMITS: Mapping[str, int]  # the host engine's capacities

    def quantise_method(self, model: Model) -> MethodTables: ...


def load_quantiser(method: str) -> Quantiser:
    return cast(Quantiser, import_module(f"{__package__}.{method}"))


def list_method_parts(methods: Sequence[str]) -> list[str]:
    """Return the optional C modules of `methods`, without duplicates, in header include order."""
    return list(dict.fromkeys(part for name in methods for part in load_quantiser(name).PARTS))
