from copy import replace

import numpy as np
import pytest

import linesift
from linesift_codegen.quantise import quantise_model
from linesift_reference.methods.dtw import compute_dtw_distances
from linesift_reference.methods.gmm import compute_log_likelihood, compute_polynomials
from linesift_reference.model.parameters import Parameters
from linesift_reference.training import dtw as dtw_training
from linesift_reference.training import gmm, lvq, mmi


def fit_single_gaussians(windows):
    """Return the maximum-likelihood model with one Gaussian per class of `windows`."""
    class_frames = [np.vstack(class_windows) for class_windows in windows]
    arrays = {
        "weights": np.ones((len(class_frames), 1)),
        "means": np.array([[frames.mean(axis=0)] for frames in class_frames]),
        "variances": np.array([[frames.var(axis=0)] for frames in class_frames]),
    }
    return Parameters(
        method="gmm", classes=(), frontend=gmm.FRONTEND, features=(), settings={}, arrays=arrays
    )


def test_mmi_gradient_matches_finite_differences(monkeypatch):
    monkeypatch.setattr(mmi, "WINDOWS_PER_CHUNK", 50)
    rng, model = np.random.default_rng(0), linesift.load_model("gmm")
    input_count = len(model.arrays["input_mean"])
    windows = [rng.normal(size=(window_count, 5, input_count)) for window_count in (20, 40, 60)]
    initial_model = Parameters(
        **{name: getattr(model, name) for name in Parameters.__annotations__}
    )
    objective, shape = mmi.Objective(initial_model, windows), (3, 8, 1 + 2 * input_count)
    offsets = rng.normal(0, 0.01, shape).ravel()
    for columns in (slice(1), slice(1, 1 + input_count), slice(1 + input_count, None)):
        perturbation = np.zeros(shape)
        perturbation[..., columns] = rng.normal(0, 0.003, perturbation[..., columns].shape)
        loss_difference = (
            objective(offsets + perturbation.ravel())[0]
            - objective(offsets - perturbation.ravel())[0]
        )
        assert objective(offsets)[1] @ perturbation.ravel() == pytest.approx(
            loss_difference / 2, rel=0.01
        )


def test_mmi_reduces_the_error_rate_of_overlapping_classes():
    rng = np.random.default_rng(0)
    speech = rng.normal(2, 1, (4000, 5, 1))
    song = rng.normal(np.repeat([0, 4], [1000, 3000])[:, None, None], 1, (4000, 5, 1))
    initial_model = fit_single_gaussians([speech, song])  # speech is between the two modes of song

    def compute_error_rate(model):
        errors = []
        for label, windows in enumerate([speech, song]):
            log_likelihoods = compute_log_likelihood(
                np.vstack(windows), *compute_polynomials(model)
            )
            errors.append(log_likelihoods.reshape(-1, 5, 2).sum(axis=1).argmax(axis=1) != label)
        return np.mean(errors)

    refined_arrays = mmi.refine_mixtures(initial_model, [speech, song], gmm.VARIANCE_FLOOR)
    assert compute_error_rate(
        replace(initial_model, arrays=refined_arrays)
    ) < 0.8 * compute_error_rate(initial_model)


def test_mmi_respects_the_variance_floor():
    rng = np.random.default_rng(0)
    windows = [rng.normal(mean, 0.21, (2000, 5, 1)) for mean in (0, 0.3)]
    refined_arrays = mmi.refine_mixtures(fit_single_gaussians(windows), windows, 0.04)
    assert refined_arrays["variances"].min() == pytest.approx(0.04)


@pytest.mark.parametrize("band", [0, 1, 4])
def test_warping_path_cost_equals_dtw_distance(band):
    templates, clips = np.random.default_rng(band).normal(size=(2, 20, 12, 3))
    local_costs = np.square(templates[:, :, None] - clips[:, None]).sum(axis=-1)
    costs = (lvq.compute_warping_paths(templates, clips, band) * local_costs).sum(axis=(1, 2))
    assert costs == pytest.approx(compute_dtw_distances(templates, clips, band).diagonal())


def test_lvq_reduces_the_error_rate_on_unseen_clips():
    rng, labels = np.random.default_rng(0), np.arange(1000) % 2
    prototypes = rng.normal(0, 0.5, (2, 12, 3))
    training_clips, test_clips = prototypes[labels] + rng.normal(0, 1, (2, 1000, 12, 3))
    initial_templates = training_clips[:2, None]
    initial_error, refined_error = (
        np.mean(compute_dtw_distances(test_clips, templates[:, 0], 1).argmin(axis=1) != labels)
        for templates in (
            initial_templates,
            lvq.refine_templates(initial_templates, training_clips, labels, 1, rng),
        )
    )
    assert refined_error < initial_error / 2


@pytest.mark.parametrize("fit", [gmm.fit, dtw_training.fit], ids=["gmm", "dtw"])
def test_discriminative_training_is_enabled_by_default(fit, clips):
    refined_model = fit(clips, channel=None, seed=0)
    baseline_model = fit(clips, channel=None, seed=0, discriminative=False)
    assert (
        refined_model.hash != baseline_model.hash
        and refined_model.settings == baseline_model.settings
    )
    quantise_model(refined_model)
