"""The named outputs of a net, besides its class logits. Each is the log odds of one event.

A model has an output if its setting of that name is true. The output layer's rows are those of
the classes, then those of each output that the model has, in the order of this table.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

VOICE, MUSIC_PRESENCE = "voice", "music_presence"
LOGIT_OFFSET = -4.0  # nats: rows of zero, as before the first step, mean that the event is absent

type Array = Any  # NumPy's or JAX's


class Output(NamedTuple):
    # Whether the frame between two steps has a logit of its own, linear in that frame's level
    # rise, so that an onset does not wait for the next step. Otherwise the step's logit is held.
    follows_level: bool

    @property
    def row_count(self) -> int:
        """The step's logit, then the intercept and the slope for the next frame."""
        return 3 if self.follows_level else 1

    def compute_logits(self, rows: Array, level_rise: Array) -> tuple[Array, Array]:
        """From this output's rows (last axis): the logits of the step's frame and of the next."""
        step_logits = rows[..., 0] + LOGIT_OFFSET
        if not self.follows_level:
            return step_logits, step_logits
        return step_logits, rows[..., 1] + rows[..., 2] * level_rise + LOGIT_OFFSET


OUTPUTS = {
    VOICE: Output(follows_level=True),  # someone is talking, whatever else is audible
    MUSIC_PRESENCE: Output(follows_level=False),  # music or a song is audible, also under a talker
}


def locate_outputs(class_count: int, settings: Mapping[str, Any]) -> dict[str, slice]:
    """The rows of the output layer for each output that `settings` enables."""
    rows, start = {}, class_count
    for name, output in OUTPUTS.items():
        if settings.get(name):
            rows[name] = slice(start, start + output.row_count)
            start += output.row_count
    return rows


def count_output_rows(class_count: int, settings: Mapping[str, Any]) -> int:
    rows = locate_outputs(class_count, settings).values()
    return max((output_rows.stop for output_rows in rows), default=class_count)
