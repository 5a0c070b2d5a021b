"""The unit of a composed call: audio of one class, with the annotations that its targets need."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..model.labels import NOISE
from ..signals import HOP, Bools, Floats, to_frames
from .levels import scale_to_level


class Turn(NamedTuple):
    label: str
    samples: Floats  # whole hops
    active: Bools  # for each hop: not a pause
    background: str = NOISE  # the class of what is audible in its pauses
    partial_music_label: float = 0.0  # target weight of `music` where a song may be instrumental
    onset_hop_count: int = 0  # hops before the class can be identified
    is_synthetic: bool = False
    is_labelled: bool = True

    @property
    def hop_count(self) -> int:
        return len(self.active)

    def slice_hops(self, start: int, stop: int) -> Turn:
        return self._replace(
            samples=self.samples[start * HOP : stop * HOP],
            active=self.active[start:stop],
            onset_hop_count=self.onset_hop_count if start == 0 else 0,
        )

    def scale_to_level(self, level_dbov: float) -> Turn:
        return self._replace(samples=scale_to_level(self.samples, level_dbov, self.active))


def make_silence(seconds: float) -> Turn:
    hop_count = to_frames(seconds)
    return Turn(NOISE, np.zeros(hop_count * HOP, np.float32), np.zeros(hop_count, bool))


def crop_turns(turns: Iterable[Turn], hop_count: int, skipped_hop_count: int = 0) -> list[Turn]:
    """`hop_count` hops of `turns`, after the first `skipped_hop_count`. No turn is empty."""
    cropped_turns, start = [], skipped_hop_count
    for turn in turns:
        cropped = turn.slice_hops(start, start + hop_count)
        start = max(start - turn.hop_count, 0)
        if cropped.hop_count:
            cropped_turns.append(cropped)
            hop_count -= cropped.hop_count
        if not hop_count:
            break
    return cropped_turns


def concatenate_turns(turns: Sequence[Turn]) -> tuple[Floats, Bools]:
    """The samples, and the active flag of each hop."""
    return (
        np.concatenate([turn.samples for turn in turns]),
        np.concatenate([turn.active for turn in turns]),
    )
