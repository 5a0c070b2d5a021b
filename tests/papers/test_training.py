from collections import Counter
from copy import replace

import numpy as np
import pytest

import linesift
from linesift.features import NAMES
from linesift_reference.clips import Clip, Span
from linesift_reference.simulation.channel import Channel
from linesift_reference.simulation.excerpts import draw_excerpts
from linesift_reference.simulation.levels import detect_active_hops
from linesift_reference.training import dtw, gmm, psigma
from signals import load_demo_call

parametrize_fit = pytest.mark.parametrize(
    "fit", [gmm.fit, psigma.fit, dtw.fit], ids=["gmm", "psigma", "dtw"]
)


@pytest.fixture
def two_class_clips(clips):
    return [clip for clip in clips if clip.spans[0].label != "song"]


def evaluate_model(model, clips, **options):
    return linesift.evaluate(clips, model=model, **options).as_dict()


def make_noise_clip(seconds, label, group):
    samples = np.random.default_rng(0).normal(0, 0.1, round(8000 * seconds))
    return Clip(samples=samples, spans=(Span(0, seconds, label),), group=group)


@parametrize_fit
def test_training_is_deterministic_per_seed(fit, two_class_clips):
    model, same_seed_model, other_seed_model = (
        fit(two_class_clips, channel=Channel(), seed=seed) for seed in (1, 1, 2)
    )
    assert model.hash == same_seed_model.hash != other_seed_model.hash
    assert model.classes == ("speech", "music", "silence")


@pytest.mark.parametrize("fit", [gmm.fit, dtw.fit], ids=["gmm", "dtw"])
def test_model_fits_its_training_data(fit, two_class_clips):
    assert (
        evaluate_model(fit(two_class_clips, channel=None, seed=0), two_class_clips)["mean_rate"]
        > 0.75
    )


def test_psigma_threshold_is_optimal_on_training_data(two_class_clips):
    model = psigma.fit(two_class_clips, channel=None, seed=0)
    recalls = {
        bias: evaluate_model(model, two_class_clips, bias={"speech": bias})["mean_rate"]
        for bias in (1, 0, -1)
    }
    assert recalls[0] > max(recalls[1], recalls[-1])


def test_higher_class_weight_shifts_the_threshold_away_from_the_class(two_class_clips):
    unweighted_model, weighted_model = (
        psigma.fit(two_class_clips, channel=None, seed=0, weights={"speech": weight})
        for weight in (1, 5)
    )
    assert weighted_model.arrays["thresholds"] < unweighted_model.arrays["thresholds"]


@parametrize_fit
@pytest.mark.parametrize(
    ("second_clip", "message"),
    [
        (make_noise_clip(9, "silence", "b"), "needs two classes besides silence"),
        (make_noise_clip(0.2, "hum", "b"), "'hum' has no span of 0.3 s"),
        (
            replace(make_noise_clip(9, "hum", "b"), samples=np.zeros(72000)),
            "'hum' has no span.*with a signal",
        ),
    ],
)
def test_rejects_unusable_training_data(fit, second_clip, message):
    with pytest.raises(linesift.LinesiftError, match=message):
        fit([make_noise_clip(9, "hiss", "a"), second_clip], channel=None, seed=0)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("fit", [gmm.fit, dtw.fit], ids=["gmm", "dtw"])
def test_gmm_and_dtw_train_on_every_feature(fit, name, two_class_clips):
    assert (
        evaluate_model(
            fit(two_class_clips, channel=None, seed=0, features=[name]), two_class_clips
        )["mean_rate"]
        > 0.6
    )


def test_normalised_gmm_is_robust_to_spectral_tilt(clips):
    model = gmm.fit(clips, channel=None, seed=0, features=["mfcc"], normalise=True)
    speech = np.tile(load_demo_call()[:61000] / 65536, 3)
    original_labels, filtered_labels = (
        linesift.Stream(model).push(samples).labels[-700:]
        for samples in (speech, np.convolve(speech, [1, -0.8])[:-1])
    )
    assert np.mean(original_labels == filtered_labels) > 0.9


def test_excerpt_counts_follow_the_square_root_of_group_duration():
    corpus = [make_noise_clip(400, "a", "large"), make_noise_clip(100, "a", "small")]
    rng = np.random.default_rng(0)
    excerpts = draw_excerpts(corpus, "a", seconds=120, length=2, channel=None, rng=rng)
    assert Counter(excerpt.group for excerpt in excerpts) == {"large": 40, "small": 20}


def test_only_long_pauses_are_inactive():
    samples = make_noise_clip(2, "a", "a").samples
    samples[1600:2400] = samples[8000:12000] = 0
    assert np.flatnonzero(~detect_active_hops(samples)).tolist() == list(range(100, 150))


@pytest.mark.parametrize("weights", [(1, 1, 1), (4, 1, 1), (1, 1, 3)])
def test_thresholds_are_at_the_intersections_of_weighted_densities(weights):
    values = [np.random.default_rng(mean).normal(mean, 1, 200_000) for mean in (0, 3, 6)]
    crossings = np.array([1.5, 4.5]) - np.diff(np.log(weights)) / 3
    assert psigma.find_best_thresholds(values, weights) == pytest.approx(crossings, abs=0.08)


def test_thresholds_increase_strictly_for_overlapping_classes():
    values = [np.random.default_rng(0).normal(mean, 1, 1000) for mean in (0, 0.1, 2)]
    lower_threshold, upper_threshold = psigma.find_best_thresholds(values, (1, 0.01, 1))
    assert lower_threshold < upper_threshold == pytest.approx(1, abs=0.3)


def test_two_thresholds_give_three_labels_in_both_engines(clips):
    model = psigma.fit(clips, channel=None, seed=0, length=0.5)
    fixed_labels, float_labels = (
        linesift.Stream(model, engine=engine).push(load_demo_call()).labels
        for engine in ("fixed", "float")
    )
    assert {"speech", "music", "song"} <= set(fixed_labels) and np.mean(
        fixed_labels == float_labels
    ) > 0.99
