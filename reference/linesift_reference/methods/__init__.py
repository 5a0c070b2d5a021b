"""Classification methods. Each is a lazily imported module with `Scorer` and `check_model`."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from ..errors import require

if TYPE_CHECKING:
    from ..model.parameters import Parameters
    from ..signals import Floats
    from ..stages.analysis import Analysis
    from ..stages.tap import Tap

METHODS = ("net", "gmm", "psigma", "dtw")


class MethodScorer(Protocol):
    def push(self, analysis: Analysis, tap: Tap) -> Floats:
        """Return frames x trained classes of logits: log scores up to a constant per frame.

        Further columns hold the log odds of the model's named outputs; see `logit_indices`.
        """


class Method(Protocol):
    Scorer: Callable[[Parameters], MethodScorer]

    def check_model(self, model: Parameters) -> None:
        """Raise `LinesiftError` if the settings or arrays of `model` are invalid for `Scorer`."""


def load_method(name: str) -> Method:
    require(name in METHODS, f"unknown method {name!r}; use one of {', '.join(METHODS)}")
    return cast(Method, import_module(f"{__name__}.{name}"))
