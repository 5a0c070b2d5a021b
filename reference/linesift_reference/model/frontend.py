"""Front-end settings, and the tables derived from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from ..errors import OptionError, require, require_boolean, require_in_range
from ..options import Option, inspect_keywords
from ..signals import BINS, FRAME, RATE, Floats
from .limits import MAX_BANDS, MAX_CEPSTRA, MAX_DELTA_WIDTH

WINDOWS = ("hamming", "hann", "povey", "blackman", "rectangular")
HZ_LIMITS = (0.0, RATE / 2)


@dataclass(frozen=True, kw_only=True)
class FrontEnd:
    """A new field also needs an entry in `migration.OPTIONAL_SETTINGS`."""

    window: Annotated[str, Option(choices=WINDOWS)] = "hamming"
    # A shorter window is aligned with the end of the frame.
    window_length: Annotated[int, Option(f"80 to {FRAME}", "SAMPLES", limits=(80, FRAME))] = FRAME
    remove_dc: Annotated[bool, Option("subtract each frame's mean")] = True
    preemphasis: Annotated[float, Option("0 for none", "FACTOR", limits=(0.0, 1.0))] = 0.0
    bands: Annotated[int, Option("mel bands", "N", limits=(4, MAX_BANDS))] = 24
    low: Annotated[float, Option("the lowest band's lower edge", "HZ", limits=HZ_LIMITS)] = 125.0
    high: Annotated[float, Option("the highest band's upper edge", "HZ", limits=HZ_LIMITS)] = 3750.0
    # The default is about the power of 1-LSB noise.
    floor: Annotated[float, Option("minimum band power", "POWER", limits=(1e-10, 1.0))] = 1e-7
    cepstra: Annotated[int, Option("from c1 upwards", "N")] = 12
    c0: Annotated[bool, Option("keep c0")] = True
    delta_width: Annotated[int, Option("on each side", "FRAMES", limits=(1, MAX_DELTA_WIDTH))] = 4

    def __post_init__(self) -> None:
        for name, keyword in inspect_keywords(FrontEnd).items():
            keyword.check_value(getattr(self, name))
            if bool in keyword.types:
                require_boolean(name, getattr(self, name), OptionError)
        require(
            self.low < self.high,
            f"low must be below high, but low={self.low:g} and high={self.high:g}",
            OptionError,
        )
        require_in_range("cepstra", self.cepstra, 1, min(self.bands, MAX_CEPSTRA) - 1)
        require(
            self.mel_bank.any(axis=1).all(),
            f"bands={self.bands} from low={self.low:g} to high={self.high:g} Hz gives a band "
            "without an FFT bin: use fewer bands or a wider range",
            OptionError,
        )

    @property
    def coefficient_count(self) -> int:
        """The length of a frame's MFCC vector."""
        return self.cepstra + self.c0

    @cached_property
    def taper(self) -> Floats:
        """The periodic window function, left-padded with zeros to FRAME samples."""
        phase = 2 * np.pi * np.arange(self.window_length) / self.window_length
        hann = 0.5 - 0.5 * np.cos(phase)
        windows = {
            "hamming": 0.08 + 0.92 * hann,
            "hann": hann,
            "povey": hann**0.85,
            "blackman": hann - 0.08 + 0.08 * np.cos(2 * phase),
            "rectangular": np.ones_like(hann),
        }
        return np.concatenate([np.zeros(FRAME - self.window_length), windows[self.window]])

    @cached_property
    def mel_edges(self) -> Floats:
        """Band edges in FFT bins: band b spans edges b to b + 2, and peaks at edge b + 1."""
        mels = np.linspace(np.log1p(self.low / 700), np.log1p(self.high / 700), self.bands + 2)
        return np.round(700 * np.expm1(mels) * FRAME / RATE, 9)

    @cached_property
    def mel_bank(self) -> Floats:
        """Bands x bins: triangular filters with a peak gain of 1."""
        edges = self.mel_edges[:, None]
        ramps = (np.arange(BINS) - edges[:-1]) / np.diff(edges, axis=0)  # 0 to 1 between edges
        return np.maximum(np.minimum(ramps[:-1], 1 - ramps[1:]), 0)

    @cached_property
    def dct(self) -> Floats:
        """Coefficients x bands: the selected rows of the orthonormal DCT-II matrix."""
        orders = np.arange(0 if self.c0 else 1, self.cepstra + 1)[:, None]
        cosines = np.cos(np.pi * orders * (np.arange(self.bands) + 0.5) / self.bands)
        return cosines * np.sqrt(np.where(orders == 0, 1, 2) / self.bands)
