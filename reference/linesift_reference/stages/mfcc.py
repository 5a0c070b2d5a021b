"""Log mel bands and mel-frequency cepstral coefficients (MFCC) from power spectra."""

import numpy as np

from ..model.frontend import FrontEnd
from ..signals import Floats

MFCC_LIMIT = 128.0  # Q8 in 16 bits on the device; c0 saturates with many bands and a low floor


def compute_log_mel(power: Floats, frontend: FrontEnd) -> Floats:
    bands = power @ np.ascontiguousarray(frontend.mel_bank.T, power.dtype)
    return np.log(np.maximum(bands, frontend.floor, out=bands), out=bands)


def compute_mfcc(log_mel: Floats, frontend: FrontEnd) -> Floats:
    cepstra = log_mel @ np.ascontiguousarray(frontend.dct.T, log_mel.dtype)
    return cepstra.clip(-MFCC_LIMIT, MFCC_LIMIT, out=cepstra)
