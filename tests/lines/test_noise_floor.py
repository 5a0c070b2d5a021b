"""The gate with noise floor tracking, in the gmm, psigma and dtw models."""

from dataclasses import replace

import numpy as np
import pytest

import linesift
from line_sounds import (
    RATE,
    add_noise,
    find_segment_times,
    load_recording,
    make_silence,
    make_sines,
    scale_to_dbov,
)
from linesift_codegen.engine.host import FixedEngine
from linesift_codegen.verify.parity import check_parity
from models import make_random_model

NOISE_CONDITIONS = [
    (noise, dbov) for noise in ("white", "pink", "hum 50", "buzz 60") for dbov in (-62, -52, -42)
]


@pytest.fixture(scope="module", params=["gmm", "psigma", "dtw"])
def model(request):
    return linesift.load_model(request.param)


@pytest.mark.parametrize(("noise", "dbov"), NOISE_CONDITIONS)
def test_silence_boundaries_on_noisy_line_match_clean_line(model, noise, dbov):
    speech = load_recording("greeting")[RATE : 3 * RATE]
    call = np.hstack(
        [
            make_silence(1.5),
            speech,
            make_silence(2),
            scale_to_dbov(-26, make_sines(0.4, 1000)),
            make_silence(3),
        ]
    )
    expected_times = find_segment_times(model, call, "silence")
    assert len(expected_times) == 6
    assert find_segment_times(model, add_noise(noise, dbov, call), "silence") == pytest.approx(
        expected_times, abs=0.2
    )


@pytest.mark.parametrize("dbov", [-26, -46])
@pytest.mark.parametrize("hz", [(350, 440), (425,), (1000,), (3000,), (262, 330, 392, 523, 784)])
def test_noise_floor_does_not_track_tones_or_chords(model, hz, dbov):
    call = add_noise(
        "white", -60, np.append(make_silence(2), scale_to_dbov(dbov, make_sines(10, *hz)))
    )
    labels = linesift.Stream(model).push(call).labels
    assert labels[199] == "silence"
    assert "silence" not in labels[200:]


@pytest.mark.parametrize("name", ["hold", "piano", "guitar", "song"])
def test_noise_floor_does_not_track_quiet_music(model, name):
    music = scale_to_dbov(-46, load_recording(name))
    fixed_gate_labels = linesift.Stream(replace(model, follow_noise_floor=False)).push(music).labels
    assert np.mean(linesift.Stream(model).push(music).labels == fixed_gate_labels) > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_c_noise_floor_matches_reference(seed):
    model = replace(make_random_model("psigma", seed), follow_noise_floor=True, pause=0.1)
    parts = [
        add_noise(noise, dbov + 2 * seed, make_silence(0.9))
        for noise, dbov in [*NOISE_CONDITIONS, ("brown", -45)]
    ]
    audio = np.rint(
        32768 * np.hstack([*parts, scale_to_dbov(-48, load_recording("hold")[: 8 * RATE])])
    ).astype(np.int16)
    assert (
        check_parity(model, audio, FixedEngine(model).trace_hops)
        .stages.stage_errors["scores"]
        .passed
    )
    assert 0.1 < np.mean(FixedEngine(model).push(audio).labels == "silence") < 0.6
