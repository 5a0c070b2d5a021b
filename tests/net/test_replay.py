from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import linesift
from linesift.stock import STOCK_MODELS
from linesift_reference.clips import Clip, Span
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.simulation.recorded_calls import is_recorded_call
from linesift_reference.training.net import fit, replay_source
from linesift_reference.training.net.replay_bank import read_replay_bank, write_replay_bank
from linesift_reference.training.net.replay_source import ReplaySource
from linesift_reference.training.net.tuning import label_pauses_as_noise

STOCK_NETS = [name for name in STOCK_MODELS if linesift.load_model(name).method == "net"]


def test_bank_file_round_trip_is_within_quantisation_error(tmp_path):
    features = np.random.default_rng(0).normal(size=(20, 256, 6)).cumsum(axis=2) * 3 + 5
    labels = np.random.default_rng(1).integers(-1, 2, (20, 256))
    bank = read_replay_bank()._replace(features=features, class_indices=labels, voice=-labels)
    write_replay_bank(bank, tmp_path / "bank.npz")
    decoded = read_replay_bank(tmp_path / "bank.npz")
    assert ((decoded.features - features) / features.std(axis=(0, 1))).std() < 0.2
    np.testing.assert_equal(decoded._replace(features=None), bank._replace(features=None))


@pytest.mark.parametrize("name", STOCK_NETS)
def test_stock_net_recognises_bank_sequences(name):
    """Fails if the input blocks change and the bank is not rebuilt."""
    pytest.importorskip("jax")
    from linesift_reference.training.net.retention import compare_on_replay

    model = linesift.load_model(name)
    comparison = compare_on_replay(model, model, ReplaySource(model), np.random.default_rng(0))
    assert comparison["source"] == "bank"
    assert comparison["before"]["speech_error"] < 0.2
    assert list(comparison["before"]["recall"]) == list(model.trained_classes)


@pytest.mark.slow
@pytest.mark.parametrize("name", STOCK_NETS)
def test_stock_net_retains_replayed_classes_after_tuning_on_speech(audio, name):
    pytest.importorskip("jax")
    clip = Clip(samples=audio("man"), spans=(Span(0, 8, "speech"),), group="a")
    parent = linesift.load_model(name)
    tuned = fit([clip], channel=None, seed=0, start=parent, effort=0.25)
    before, after = (tuned.provenance["replay"][key] for key in ("before", "after"))
    assert tuned.hash != parent.hash
    assert after["speech_error"] < before["speech_error"] + 0.01
    assert np.array_equal(tuned.arrays["replay"], parent.arrays["replay"])  # no user features


def test_bank_is_not_used_for_other_inputs_or_classes():
    model = linesift.load_model("default")
    for parent in (
        replace(model, frontend=FrontEnd(low=300.0)),
        replace(model, classes=("talk", *model.classes[1:])),
        linesift.load_model(Path(__file__).parents[1] / "stored/format1-net.npz"),
    ):
        source, rng = ReplaySource(parent), np.random.default_rng(0)
        assert not source.uses_bank
        assert source.draw_training_features(3, rng).shape[:2] == (3, source.step_count)
        assert set(source.draw_test_sequences(rng).class_indices[:, 0]) == set(range(5))


def test_training_never_draws_test_sequences(monkeypatch):
    for name, value in (("BLEND_RANGE", (0, 0)), ("GAIN_DEVIATION", 0), ("OFFSET_DEVIATION", 0)):
        monkeypatch.setattr(replay_source, name, value)
    source, rng = ReplaySource(linesift.load_model("default")), np.random.default_rng(0)
    training_keys, test_keys = (
        {sequence[100].tobytes() for sequence in features}
        for features in (
            source.draw_training_features(400, rng),
            source.draw_test_sequences(rng).features,
        )
    )
    assert len(training_keys) > 200 and len(test_keys) > 100
    assert not training_keys & test_keys


def test_speech_with_labelled_silence_becomes_recorded_call():
    spans = (Span(0, 1, "speech"), Span(1, 2, "silence"))
    clip = Clip(samples=np.ones(16_000), spans=spans, group="a")
    assert is_recorded_call(*label_pauses_as_noise([clip], linesift.load_model("default")))
