"""On x86-64 the host engine is built twice, and the other tests load only the faster build."""

import sys

import pytest

from linesift_codegen.engine import host
from toolchain import run_command

PROGRAM = """
import hashlib, sys
import numpy as np

if sys.argv[1] == "baseline":
    from linesift_codegen import _engine
    sys.modules["linesift_codegen._engine_avx2"] = _engine
from linesift import Stream

noise = np.random.default_rng(0).uniform(-1, 1, 48000).astype(np.float32)
for model in ("default", "gmm"):
    for rate in (6000, 8000, 44100, 48000):
        frames = Stream(model, rate=rate).push(noise * np.linspace(0, 1, len(noise), dtype="f"))
        values = np.column_stack([frames.voice, frames.scores, frames.mfcc])
        print(model, rate, hashlib.sha256(values.tobytes()).hexdigest())
"""


@pytest.mark.skipif(not host.lib.lsift_has_avx2(), reason="this CPU has no AVX2")
def test_baseline_and_avx2_builds_are_bit_exact():
    baseline, avx2 = (
        run_command(sys.executable, "-c", PROGRAM, name) for name in ("baseline", "avx2")
    )
    assert baseline.splitlines() == avx2.splitlines() != []
