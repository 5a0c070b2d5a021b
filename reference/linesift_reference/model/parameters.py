"""The fields of a model that its method uses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import require
from ..signals import Floats
from .frontend import FrontEnd
from .outputs import OUTPUTS, VOICE

MIN_POSITIVE_VALUE = 1e-30


@dataclass(frozen=True, kw_only=True, eq=False)
class Parameters:
    method: str
    classes: tuple[str, ...]  # the trained classes, then silence
    frontend: FrontEnd
    features: tuple[str, ...]
    settings: Mapping[str, Any]  # method-specific JSON values; see migration.OPTIONAL_SETTINGS
    arrays: Mapping[str, Floats] = field(repr=False)

    @property
    def trained_classes(self) -> tuple[str, ...]:
        """The classes that the method scores: all except silence."""
        return self.classes[:-1]

    @property
    def has_voice(self) -> bool:
        return VOICE in self.logit_indices

    @property
    def logit_indices(self) -> dict[str, int]:
        """The index of each named output among the method's logits, after those of the classes."""
        names = [name for name in OUTPUTS if self.method == "net" and self.settings.get(name)]
        return {name: index for index, name in enumerate(names, len(self.trained_classes))}

    def find_class_index(self, name: str) -> int:
        """Return the index of class `name` in `classes`, or -1 if it is absent."""
        return self.classes.index(name) if name in self.classes else -1

    def require_shapes(self, **shapes: tuple[int, ...]) -> None:
        """Require exactly the arrays named in `shapes`, each with the given shape."""
        require(
            set(self.arrays) == set(shapes),
            f"a {self.method} model must have the arrays {list(shapes)}, not {list(self.arrays)}",
        )
        for name, expected_shape in shapes.items():
            shape = self.arrays[name].shape
            require(shape == expected_shape, f"{name} has shape {shape}; expected {expected_shape}")

    def require_positive_arrays(self, *names: str) -> None:
        for name in names:
            minimum = float(self.arrays[name].min(initial=1))
            require(
                minimum >= MIN_POSITIVE_VALUE,
                f"{name} must be at least {MIN_POSITIVE_VALUE:g}, but contains {minimum:g}",
            )
