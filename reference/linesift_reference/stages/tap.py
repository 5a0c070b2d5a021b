"""The hook with which the parity check intercepts the output of each stage."""

from collections.abc import Callable

from ..signals import Floats

# Called with a stage name and its output, one row per frame. The next stage receives the return
# value, so the parity check can give both engines identical input at every stage.
type Tap = Callable[[str, Floats], Floats]


def pass_through(stage: str, values: Floats) -> Floats:
    return values
