"""Python representation of a C struct, and its traversal.

The code generator, the host engine, `verify` and `hil` all read structs with `iterate_leaves`.
"""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from linesift_reference.signals import Ints


class Table(NamedTuple):
    """An array of integers."""

    values: Ints  # flat, in the dtype of its C type
    description: str  # meaning and Q format of the values

    @property
    def ctype(self) -> str:
        return f"{self.values.dtype.name}_t"


class Pointers(NamedTuple):
    """An array of pointers to objects that the runtime defines."""

    ctype: str  # of those objects
    symbols: tuple[str, ...]


# A struct's fields by name. A nested mapping is a nested struct.
type Struct = Mapping[str, int | Table | Pointers | Struct]


class Leaf(NamedTuple):
    """A field that is not itself a struct."""

    path: tuple[str, ...]
    value: int | Table | Pointers

    @property
    def member(self) -> str:
        """The C member designator, such as frontend.window."""
        return ".".join(self.path)

    def read(self, struct: Any) -> Any:
        """Return this field of the CFFI `struct`."""
        return reduce(getattr, self.path, struct)

    def write(self, struct: Any, value: Any) -> None:
        setattr(reduce(getattr, self.path[:-1], struct), self.path[-1], value)


def iterate_leaves(struct: Struct, path: tuple[str, ...] = ()) -> Iterator[Leaf]:
    for name, value in struct.items():
        if isinstance(value, Mapping):
            yield from iterate_leaves(value, (*path, name))
        else:
            yield Leaf((*path, name), value)
