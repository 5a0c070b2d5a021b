from copy import replace

import librosa
import numpy as np
import pytest
import scipy.signal

import linesift
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.stages.analysis import analyse_clip
from linesift_reference.stages.deltas import Deltas
from linesift_reference.stages.psigma import PSigma
from models import make_random_model
from signals import load_demo_call, scale_to_level

FRONT_ENDS = [
    FrontEnd(),
    FrontEnd(window="hann", window_length=200, preemphasis=0.97, bands=23, low=20, high=3700),
    FrontEnd(window="blackman", bands=40, low=0, high=4000, cepstra=20, c0=False, floor=1e-10),
]


def compute_librosa_mfcc(samples, frontend):
    length = frontend.window_length
    audio = scipy.signal.lfilter([1, -frontend.preemphasis], 1, samples / 32768)
    # librosa centres a short window in the frame; linesift aligns it with the frame end.
    audio = np.pad(audio, (176 - (256 - length) // 2, (256 - length) // 2))
    stft = librosa.stft(
        audio, n_fft=256, hop_length=80, win_length=length, window=frontend.window, center=False
    )
    mel_bank = librosa.filters.mel(
        sr=8000,
        n_fft=256,
        n_mels=frontend.bands,
        fmin=frontend.low,
        fmax=frontend.high,
        htk=True,
        norm=None,
    )
    log_mel = np.log(np.maximum(mel_bank @ np.abs(stft) ** 2, frontend.floor))
    return librosa.feature.mfcc(S=log_mel, n_mfcc=frontend.cepstra + 1).T[:, 1 - frontend.c0 :]


@pytest.mark.parametrize("frontend", FRONT_ENDS)
def test_mfcc_matches_librosa(frontend):
    samples = load_demo_call()[:80_000]
    actual = analyse_clip(samples, replace(frontend, remove_dc=False)).mfcc
    np.testing.assert_allclose(actual, compute_librosa_mfcc(samples, frontend), rtol=0, atol=1e-3)


@pytest.mark.parametrize("frontend", [FrontEnd(), replace(FRONT_ENDS[1], low=125)])
@pytest.mark.parametrize("level_dbov", [-16, -26, -36, -46])
def test_fixed_point_mfcc_is_accurate_at_every_level(frontend, level_dbov):
    samples = scale_to_level(load_demo_call(), level_dbov)
    fixed_mfcc = (
        linesift.Stream(make_random_model("psigma", 0, frontend), engine="fixed").push(samples).mfcc
    )
    assert np.sqrt(np.mean((fixed_mfcc - analyse_clip(samples, frontend).mfcc) ** 2)) < 0.05


@pytest.mark.parametrize("width", [1, 4])
def test_deltas_match_librosa_with_a_delay(width):
    rows = np.random.default_rng(0).normal(size=(50, 3))
    expected = librosa.feature.delta(rows, width=2 * width + 1, axis=0)[width:-width]
    np.testing.assert_allclose(Deltas(width).push(rows)[2 * width :], expected, atol=1e-9)


def test_psigma_matches_its_formula():
    deltas = np.random.default_rng(0).normal(0, 0.3, (30, 12))
    lag1_distances = [np.sum((deltas[n] - deltas[n - 1]) ** 2) for n in range(20, 30)]
    lag2_distances = [np.sum((deltas[n] - deltas[n - 2]) ** 2) for n in range(20, 30)]
    lag1_std, lag2_std = np.std(lag1_distances), np.std(lag2_distances)
    assert np.exp(PSigma(10).push(deltas)[-1]) == pytest.approx(
        (lag1_std - lag2_std) ** 2 + max(lag1_std, lag2_std)
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": "kaiser"}, "window"),
        ({"bands": 41}, "bands"),
        ({"bands": 12.0}, "bands"),
        ({"bands": 8, "cepstra": 8}, "cepstra"),
        ({"low": 3000, "high": 300}, "low"),
        ({"bands": 40, "high": 400}, "without an FFT bin"),
        ({"preemphasis": float("nan")}, "preemphasis"),
    ],
)
def test_invalid_setting_is_named_in_the_error(settings, message):
    with pytest.raises(linesift.LinesiftError, match=message):
        FrontEnd(**settings)


@pytest.mark.parametrize("frontend", FRONT_ENDS[:2])
@pytest.mark.parametrize("engine", ["fixed", "float"])
@pytest.mark.parametrize("dc_offset", [1, -4321, 30_000])
def test_results_are_invariant_to_dc_offset_from_the_first_frame_and_across_gaps(
    frontend, engine, dc_offset
):
    noise = scale_to_level(np.random.default_rng(0).normal(size=4000), -70)
    audio = np.concatenate([noise, load_demo_call()[8000:16000] // 16, noise])
    model = replace(make_random_model("psigma", 0, frontend), silence_level=-70.0)

    def run_stream(samples):
        stream, results = linesift.Stream(model, engine=engine), []
        for gap_length, block in zip(
            [30, 7, 200, 93], np.split(samples, [20, 1650, 9000]), strict=True
        ):
            results += [stream.skip(gap_length), stream.push(block)]
        return [
            np.concatenate([getattr(frames, field) for frames in results])
            for field in ("mfcc", "scores")
        ]

    for actual, expected in zip(
        run_stream(audio + np.int16(dc_offset)), run_stream(audio), strict=True
    ):
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-6)
