from copy import replace

import librosa
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import linesift
from linesift_codegen.engine.host import FixedEngine
from linesift_codegen.verify.parity import check_parity
from linesift_reference.methods.dtw import compute_dtw_distances
from linesift_reference.training.dtw import fit, select_templates
from models import make_random_frontend
from signals import concatenate_extreme_signals, load_demo_call


@pytest.mark.slow  # librosa JIT-compiles its DTW
@pytest.mark.parametrize("band", [0, 1, 4, 30])
def test_dtw_distances_match_librosa(band):
    rng = np.random.default_rng(band)
    clips, templates = rng.normal(size=(3, 20, 5)), rng.normal(size=(4, 20, 5))
    is_outside_band = np.abs(np.subtract.outer(range(20), range(20))) > band
    for (i, j), distance in np.ndenumerate(compute_dtw_distances(clips, templates, band)):
        local_costs = cdist(clips[i], templates[j], "sqeuclidean") + 1e9 * is_outside_band
        assert distance == pytest.approx(
            librosa.sequence.dtw(C=local_costs, backtrack=False)[-1, -1]
        )


def test_chunked_distances_equal_unchunked_distances():
    clips, templates = np.random.default_rng(0).normal(size=(2, 300, 4, 2))
    assert compute_dtw_distances(clips, templates, 1)[-5:] == pytest.approx(
        compute_dtw_distances(clips[-5:], templates, 1)
    )


def test_selected_templates_cover_every_cluster():
    centres = np.repeat([0, 20, 10, 30], 25)
    points, labels = centres + np.random.default_rng(0).normal(size=100), np.repeat([0, 1], 50)
    selection = select_templates(
        np.log1p(np.subtract.outer(points, points) ** 2), labels, labels, 2
    )
    assert np.sort(centres[selection]).tolist() == [[0, 20], [10, 30]]


@pytest.mark.parametrize("engine", ["fixed", "float"])
def test_stock_model_labels_clips_and_updates_every_32_frames(engine):
    for start, label in ((1, "speech"), (10, "music"), (19, "music"), (26, "speech")):
        clip = load_demo_call()[8000 * start :][:20000]
        seconds = linesift.classify(clip, rate=8000, model="dtw", engine=engine).seconds
        assert max(seconds, key=seconds.get) == label
    scores = linesift.Stream("dtw", engine=engine).push(load_demo_call()[64000:126000]).scores
    assert set(np.diff(np.flatnonzero(np.diff(scores[:, 0])))) == {32}


@pytest.mark.parametrize("seed", range(6))
def test_fixed_engine_matches_float_engine_for_random_settings(seed, clips):
    rng = np.random.default_rng(seed)
    model = fit(
        clips,
        channel=None,
        seed=seed,
        frontend=make_random_frontend(rng),
        features=[("improved_mfcc", "mfcc")[seed % 2]],
        templates=int(rng.integers(1, 5)),
        length=(0.96, 2.56, 3.2)[seed % 3],
        warp=(0, 0.64, 0.3)[seed // 2],
    )
    assert_parity(
        model, np.concatenate([load_demo_call()[40000:100000], concatenate_extreme_signals()])
    )


def test_saturated_templates_do_not_overflow(clips):
    frontend = replace(linesift.load_model("dtw").frontend, bands=40, cepstra=23, floor=1e-10)
    model = fit(clips, channel=None, seed=0, frontend=frontend, features=["mfcc"], length=3.2)
    saturated_templates = 64 * np.sign(model.arrays["templates"])
    assert_parity(
        replace(model, arrays={**model.arrays, "templates": saturated_templates}),
        concatenate_extreme_signals(),
    )


def assert_parity(model, samples):
    stages = check_parity(model, samples, FixedEngine(model).trace_hops).stages
    assert stages.stage_errors["distances"].passed and stages.stage_errors["scores"].passed, (
        stages.first_difference
    )


def test_float_engine_is_independent_of_chunking():
    samples, stream = load_demo_call()[:40000], linesift.Stream("dtw", engine="float")
    expected = stream.push(samples).scores
    stream.reset()
    split_indices = np.sort(np.random.default_rng(0).integers(len(samples), size=150))
    chunk_scores = [stream.push(chunk).scores for chunk in np.split(samples, split_indices)]
    assert np.vstack(chunk_scores) == pytest.approx(expected)


@pytest.mark.parametrize("options", [{"features": ["lsf", "flux"]}, {"normalise": False}])
def test_model_without_c_support_runs_in_float_and_fails_generation(options, clips):
    model = fit(clips, channel=None, seed=0, **options)
    assert len(linesift.Stream(model).push(load_demo_call()[:8000])) == 100
    with pytest.raises(linesift.LinesiftError, match="no C form"):
        linesift.generate("out", model=model)
