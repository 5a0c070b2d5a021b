"""Classification by thresholds on P-sigma: n - 1 thresholds for n classes.

Settings: `length`, the window in frames; and `order`, the trained classes by ascending P.
"""

import numpy as np

from ..errors import require, require_in_range
from ..model.limits import MAX_PSIGMA_LENGTH
from ..model.parameters import Parameters
from ..signals import Floats, Ints
from ..stages.analysis import Analysis
from ..stages.deltas import Deltas
from ..stages.psigma import PSigma
from ..stages.tap import Tap


def check_model(model: Parameters) -> None:
    require(
        model.features == ("delta",),
        f"features must be ['delta'] for psigma, not {list(model.features)}",
    )
    require_in_range("length", model.settings["length"], 2, MAX_PSIGMA_LENGTH)
    order = model.settings["order"]
    require(
        sorted(order) == sorted(model.trained_classes),
        f"order must be a permutation of {list(model.trained_classes)}, not {order!r}",
    )
    model.require_shapes(thresholds=(len(model.trained_classes) - 1,))
    thresholds = model.arrays["thresholds"]
    require(
        (np.diff(thresholds, prepend=0) > 0).all(),
        f"thresholds must be positive and strictly increasing, not {thresholds.tolist()}",
    )


def compute_logit_coefficients(model: Parameters) -> tuple[Ints, Floats]:
    """Return the slope and offset of each class, where logit = slope x log P + offset.

    The logits of adjacent classes intersect at their threshold, so a bias of b on the upper class
    divides the threshold by e^b.
    """
    slopes = np.array([[*model.settings["order"]].index(name) for name in model.trained_classes])
    offsets = np.append(0, -np.log(model.arrays["thresholds"]).cumsum())
    return slopes, offsets[slopes]


class Scorer:
    def __init__(self, model: Parameters) -> None:
        self._slopes, self._offsets = compute_logit_coefficients(model)
        self._first_column = int(model.frontend.c0)
        self._deltas = Deltas(model.frontend.delta_width)
        self._psigma = PSigma(model.settings["length"])

    def push(self, analysis: Analysis, tap: Tap) -> Floats:
        deltas = tap("deltas", self._deltas.push(analysis.mfcc))
        log_psigma = tap("psigma", self._psigma.push(deltas[:, self._first_column :])[:, None])
        return log_psigma * self._slopes + self._offsets
