from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import linesift
from linesift_reference.clips import Clip, Span
from linesift_reference.methods.net import LAYERS, Scorer, compute_level_rise
from linesift_reference.methods.net_rounding import compute_row_scales
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.model.outputs import OUTPUTS, locate_outputs
from linesift_reference.simulation.channel import Channel
from linesift_reference.simulation.levels import scale_to_level
from linesift_reference.stages.analysis import analyse_clip
from linesift_reference.stages.inputs import Inputs
from linesift_reference.stages.standardise import standardise_features
from linesift_reference.stages.tap import pass_through
from linesift_reference.training.net import fit
from linesift_reference.training.net.options import BLOCKS
from models import make_random_model
from signals import load_demo_call

pytest.importorskip("jax")
RATE = 8000


def make_clip(samples, label, group="one"):
    return Clip(samples=samples, spans=(Span(0, len(samples) / RATE, label),), group=group)


def compute_accuracy(model, samples, label):
    return (linesift.Stream(model).push(samples).labels[50:] == label).mean()


def make_siren(seconds, speed):
    time = np.arange(seconds * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(900 + 300 * np.sin(2 * np.pi * speed * time)) / RATE
    return scale_to_level(np.sin(phase) + 0.3 * np.sin(2 * phase), -26)


@pytest.fixture(scope="module")
def clips(audio):
    return [make_clip(audio("man"), "Anna's desk"), make_clip(audio("hold")[: 25 * RATE], "warten")]


@pytest.fixture(scope="module")
def model(clips):
    return fit(clips, channel=Channel(), seed=1, size="small")


@pytest.mark.slow
def test_any_class_names_train(model, audio):
    assert model.classes == ("Anna's desk", "warten", "silence")
    assert compute_accuracy(model, audio("greeting"), "Anna's desk") > 0.85
    assert compute_accuracy(model, audio("hold")[25 * RATE :], "warten") > 0.85


@pytest.mark.slow
def test_seed_determines_the_model(model, clips):
    assert fit(clips, channel=Channel(), seed=1, size="small").hash == model.hash


def test_stock_weights_are_already_rounded():
    model = linesift.load_model("default")
    for name in (*LAYERS, *(f"context_{name}" for name in LAYERS)):
        weights = model.arrays[name].astype(float)
        weights = weights[np.abs(weights).max(axis=1) > 1e-9]  # a saturated gate's row decays to 0
        integers = np.rint(weights / compute_row_scales(np, weights)[:, None])
        scales = np.abs(weights).sum(axis=1) / np.abs(integers).sum(axis=1)
        assert weights / scales[:, None] == pytest.approx(integers, abs=1e-3)


@pytest.mark.parametrize("pooling", [0, 4, 8])
def test_jax_runs_the_same_network(pooling):
    from linesift_reference.training.net.network import make_initial_state, run_network

    context = 8 * bool(pooling)
    sizes = {"dense": 8, "units": 8, "context_dense": context, "context_units": context}
    model = make_random_model(
        "net",
        0,
        FrontEnd(),
        ["a", "b"],
        features=BLOCKS,
        pooling=pooling,
        voice=True,
        music_presence=True,
        **sizes,
    )
    analysis, arrays = analyse_clip(load_demo_call()[: 128 * 80], model.frontend), model.arrays
    rows = Inputs(model.features, model.frontend).push(analysis)
    halves = np.split(
        standardise_features(rows, arrays["input_mean"], arrays["input_scale"])[:, None], 2
    )
    state, first = run_network(
        arrays, pooling, make_initial_state(arrays, pooling, 1), halves[0], np.zeros(1)
    )
    outputs = np.vstack([first, run_network(arrays, pooling, state, halves[1], np.ones(1))[1]])[
        :, 0
    ]
    logits = Scorer(model).push(analysis, pass_through)
    assert logits[1::2, :2] == pytest.approx(outputs[:, :2], abs=1e-4)
    level_rise = compute_level_rise(*analysis.level[1:-1].reshape(-1, 2).T)
    for name, output_rows in locate_outputs(2, model.settings).items():
        expected = OUTPUTS[name].compute_logits(outputs[:-1, output_rows], level_rise)
        actual = logits[1:-1, model.logit_indices[name]]
        assert actual == pytest.approx(np.column_stack(expected).ravel(), abs=1e-4)


def test_training_and_quantiser_round_a_wide_layer_to_the_same_integers():
    from linesift_reference.training.net.optimisation import round_weights

    weights = np.random.default_rng(0).uniform(-1, 1, (8, 128)).astype(np.float32)
    rounded = np.asarray(round_weights({"dense": weights})["dense"])
    before, after = (w / compute_row_scales(np, w)[:, None] for w in (weights, rounded))
    assert np.abs(after).max() < 100  # the row sum sets the scale, not the largest weight
    assert np.array_equal(np.rint(after), np.rint(before))
    assert after == pytest.approx(np.rint(after), abs=0.25)


@pytest.mark.slow
def test_voice_is_learnt_from_labels_that_include_the_pauses(audio):
    clips = [make_clip(audio("man"), "speech"), make_clip(audio("hold"), "music")]
    model = fit(clips, channel=None, seed=0, size="small", effort=2)
    speech, pause = audio("woman")[: 5 * RATE], np.zeros(RATE)
    line = np.hstack([speech, pause, audio("piano")])
    voice = (
        linesift.Stream(model)
        .push(line + np.random.default_rng(0).normal(0, 0.002, len(line)))
        .voice
    )
    assert (voice[50:500] > 0.5).mean() > 0.8
    assert (voice[530:600] > 0.5).mean() < 0.1
    assert (voice[700:] > 0.5).mean() < 0.2


@pytest.mark.slow
def test_a_net_of_format_1_can_be_fine_tuned(audio):
    parent = linesift.load_model(Path(__file__).parents[1] / "stored/format1-net.npz")
    tuned = fit([make_clip(make_siren(15, 0.7), "siren")], channel=None, seed=0, start=parent)
    assert (tuned.features, tuned.settings) == (parent.features, parent.settings)
    assert compute_accuracy(tuned, make_siren(8, 0.9), "siren") > 0.9
    assert (
        compute_accuracy(tuned, audio("woman"), "speech")
        > compute_accuracy(parent, audio("woman"), "speech") - 0.1
    )


@pytest.mark.slow
def test_fine_tuning_on_speech_alone_does_not_turn_songs_into_speech(audio):
    parent = linesift.load_model("default")
    speech = [make_clip(audio(name), "speech") for name in ("man", "woman")]
    tuned = fit(speech, channel=Channel(), seed=0, start=parent, effort=3)
    hold = np.hstack([audio(name) for name in ("song", "piano", "hold", "song")])
    before, after = (linesift.Stream(m).push(hold).scores[:, 0].mean() for m in (parent, tuned))
    assert after < 2 * before


@pytest.mark.slow
def test_fine_tuning_adds_a_class_and_keeps_the_absent_ones(audio):
    parent = linesift.load_model("default")
    clips = [
        make_clip(audio("man"), "speech"),
        make_clip(make_siren(15, 0.7), "siren"),
        make_clip(make_siren(15, 3), "siren"),
    ]
    tuned = fit(clips, channel=None, seed=0, start=parent)
    assert tuned.classes == (*parent.trained_classes, "siren", "silence")
    assert compute_accuracy(tuned, make_siren(8, 1.5), "siren") > 0.9
    time = np.arange(5 * RATE) / RATE
    for label, samples in {
        "speech": audio("woman"),
        "music": np.hstack([audio("hold"), audio("piano")]),
        "song": audio("song"),
        "tone": 0.1 * np.sin(2 * np.pi * 425 * time) * (time % 1 < 0.5),
        "noise": np.random.default_rng(0).normal(0, 0.05, len(time)),
    }.items():
        assert (
            compute_accuracy(tuned, samples, label) > compute_accuracy(parent, samples, label) - 0.1
        ), label


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": 20}, "multiple of 8"),
        ({"dense": 0}, "dense must be"),
        ({"size": "huge"}, "size must be"),
        ({"pooling": 6}, "pooling must be"),
        ({"codecs": "opus,mp3"}, "no codec 'mp3'"),
        ({"effort": 0}, "effort must be"),
    ],
)
def test_rejects_invalid_options(clips, options, message):
    with pytest.raises(linesift.LinesiftError, match=message):
        fit(clips, channel=None, seed=0, **options)


def test_silent_audio_and_the_silence_label_train_nothing(clips):
    quiet = np.zeros(5 * RATE)
    with pytest.raises(linesift.LinesiftError, match="two classes"):
        fit([clips[0], make_clip(quiet, "silence")], channel=None, seed=0)
    with pytest.raises(linesift.LinesiftError, match="'dead air' has no span"):
        fit([clips[0], make_clip(quiet, "dead air")], channel=None, seed=0)


def test_fine_tuning_needs_the_replay_model_and_keeps_the_sizes(clips):
    model = linesift.load_model("small")
    model_without_replay = replace(
        model, arrays={n: a for n, a in model.arrays.items() if n != "replay"}
    )
    with pytest.raises(linesift.LinesiftError, match="replay"):
        fit(clips, channel=None, seed=0, start=model_without_replay)
    with pytest.raises(linesift.LinesiftError, match="sizes"):
        fit(clips, channel=None, seed=0, start=model, units=32)
