from ctypes.util import find_library

import numpy as np
import pytest
from scipy import signal

from linesift_reference.clips import Clip, Span
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.simulation import effects, instruments, noise_events, tones
from linesift_reference.simulation.calls import Composer
from linesift_reference.simulation.channel import Channel
from linesift_reference.simulation.codecs import CODECS, SYSTEM_LIBRARIES, transcode
from linesift_reference.simulation.recorded_calls import RecordedCalls
from linesift_reference.simulation.sampler import Sampler, build_samplers
from linesift_reference.simulation.settings import Settings
from linesift_reference.simulation.targets import build_targets
from linesift_reference.simulation.turns import Turn, concatenate_turns, crop_turns, make_silence
from linesift_reference.stages.analysis import analyse_clip
from signals import load_demo_call
from toolchain import report_missing_tool

RATE = 8000
CLASSES = ("speech", "music", "tone", "noise")
CALL_KINDS = ("turns", "leg", "mixed leg", "hold", "recorded", "mixed recorded")


def make_sine(hz, seconds=5):
    return 0.1 * np.sin(2 * np.pi * hz * np.arange(seconds * RATE) / RATE)


def make_clip(samples, *spans):
    return Clip(samples=samples, spans=tuple(Span(*span) for span in spans), group="one")


def make_turn(label, *run_lengths, **fields):
    """`run_lengths` are in hops: active, paused, active, ..."""
    active = np.repeat(np.arange(len(run_lengths)) % 2 == 0, run_lengths)
    return Turn(label, np.zeros(80 * len(active)), active, **fields)


def get_correct_classes(targets, hop):
    labels = targets.classes.values[hop]
    return {name for name, label in zip(CLASSES, labels, strict=True) if label == 1}


def find_edges(values):
    return (np.flatnonzero(np.diff(values)) + 1).tolist()


@pytest.mark.parametrize("name", CODECS)
def test_codec_keeps_length_level_and_timing(name):
    if name in SYSTEM_LIBRARIES and not find_library(SYSTEM_LIBRARIES[name][0]):
        report_missing_tool(f"install {SYSTEM_LIBRARIES[name][1]}")
    speech = load_demo_call()[: 3 * RATE + 7] / 32768
    decoded = transcode(speech, name, np.random.default_rng(0))
    assert len(decoded) == len(speech)
    assert np.std(decoded - speech) > 0.005 * speech.std()
    assert decoded.std() == pytest.approx(speech.std(), rel=0.3)
    assert abs(signal.correlate(decoded, speech).argmax() - (len(speech) - 1)) <= 4


def test_class_targets_align_with_composed_audio():
    class_hz = {"low": 500, "high": 2500}
    clips = [make_clip(make_sine(hz), (0, 5, name)) for name, hz in class_hz.items()]
    composer, matches = Composer(clips, list(class_hz), Channel(), ()), []
    for seed in range(8):
        samples, targets = composer.compose_call(2000, np.random.default_rng(seed))
        peak_hz = analyse_clip(samples, FrontEnd()).power.argmax(axis=1) * RATE / 256
        labels, weights = targets.classes
        matches += [*((peak_hz > 1800) == labels.argmax(axis=1))[weights == 1]]
    assert np.mean(matches) > 0.95


@pytest.mark.parametrize("kind", CALL_KINDS)
def test_each_call_kind_has_finite_audio_and_targets_for_every_hop(audio, kind):
    clips = [
        make_clip(audio("man"), (0, 4, "speech"), (4.05, 5, "noise"), (5, 9, "speech")),
        make_clip(audio("piano"), (0, 5, "music")),
        make_clip(audio("song"), (0, 8, "song")),
    ]
    composer = Composer(clips, ("speech", "music", "song", "noise"), Channel(), ())
    overlap_hop_count = 0
    for seed in range(6):
        samples, targets = composer.compose_call(1500, np.random.default_rng(seed), kind)
        assert len(samples) == 1500 * 80
        assert 0 < np.abs(samples).max() <= 1
        for values, weights in (targets.classes, *targets.outputs.values()):
            assert len(values) == len(weights) == 1500
            assert np.isfinite(weights).all()
        voice, music = (targets.outputs[name].values for name in ("voice", "music_presence"))
        overlap_hop_count += (voice * music).sum()
    if kind.startswith("mixed"):
        assert overlap_hop_count > 0
    elif kind == "recorded":
        assert overlap_hop_count == 0


def test_pause_in_speech_has_no_voice_and_takes_the_background_class():
    turns = [
        make_turn("speech", 50, 10, 50),
        make_silence(1),
        make_turn("speech", 50, 100, background="music"),
    ]
    targets = build_targets(turns, CLASSES)
    assert find_edges(targets.outputs["voice"].values) == [110, 210, 260]
    assert [get_correct_classes(targets, hop) for hop in (55, 140, 160, 190, 350)] == [
        {"speech"}, {"speech"}, {"speech", "noise"}, {"noise"}, {"music"},
    ]  # fmt: skip


def test_music_presence_spans_rests_and_talk_but_ends_when_the_music_is_cut():
    turns = [
        make_silence(1),
        make_turn("music", 100, 80, 100),
        make_turn("speech", 100, background="music"),
        make_turn("music", 100),
        make_silence(1),
    ]
    values, weights = build_targets(turns, CLASSES).outputs["music_presence"]
    assert find_edges(values) == [100, 590]
    assert find_edges(weights > 0) == [590, 640]


def test_voice_weight_is_higher_after_utterance_than_in_long_pause():
    targets = build_targets([make_silence(0.5), make_turn("speech", 50, 100)], CLASSES)
    weights = targets.outputs["voice"].weights
    assert weights[100:130].min() > weights[130:].max() == weights[:50].max()


def test_short_utterance_has_more_voice_weight_per_hop():
    targets = build_targets([make_turn("speech", 30, 100, 300)], CLASSES)
    weights = targets.outputs["voice"].weights
    assert weights[0] == 2 * weights[200]


def test_tone_gaps_are_noise_or_unlabelled_without_that_class():
    ring = [make_turn("tone", 100, 100)]
    assert get_correct_classes(build_targets(ring, CLASSES), 150) == {"noise"}
    assert not build_targets(ring, ("speech", "tone")).classes.weights[150]


def test_recorded_call_keeps_its_samples_and_has_no_weight_between_spans(monkeypatch):
    monkeypatch.setattr(Settings, "recorded_call_from_start", lambda rng: True)
    clip = make_clip(make_sine(500), (0, 1, "noise"), (1.5, 3, "speech"), (3, 5, "noise"))
    turns = RecordedCalls([clip]).draw_turns(600, np.random.default_rng(0))
    assert concatenate_turns(turns)[0] == pytest.approx(np.resize(clip.samples, 48000), abs=1e-7)
    values, weights = build_targets(turns, CLASSES).outputs["voice"]
    assert find_edges(values) == [150, 300]
    assert find_edges(weights > 0) == [100, 150]


def test_pauses_of_recorded_calls_are_not_sampled_as_noise_recordings():
    call = make_clip(make_sine(500), (0, 1, "speech"), (1, 5, "noise"))
    noise = make_clip(make_sine(900), (0, 2, "noise"))
    assert build_samplers([call, noise], CLASSES)["noise"].seconds == 2
    assert build_samplers([call], CLASSES)["noise"].seconds == 4


def test_crop_turns_skips_hops_and_drops_empty_turns():
    turns = [make_turn("music", 10), make_silence(0), make_turn("speech", 20), make_turn("tone", 9)]
    cropped = crop_turns(turns, 20, skipped_hop_count=12)
    assert [(turn.label, turn.hop_count) for turn in cropped] == [("speech", 18), ("tone", 2)]


def test_labelled_pauses_stay_inside_a_speech_region_and_are_inactive():
    spans = (0, 1, "speech"), (1, 1.5, "noise"), (1.5, 2, "speech"), (3, 5, "speech")
    joined, separate = Sampler([make_clip(make_sine(500), *spans)], "speech").regions
    assert np.flatnonzero(~joined.active).tolist() == list(range(100, 150))
    assert len(separate.active) == 200


@pytest.mark.parametrize(
    ("fill", "expected_gain"), [("zeros", 0), ("repeat", 1), ("conceal", 0.85)]
)
def test_periodic_packet_loss_fills_every_third_packet(fill, expected_gain, monkeypatch):
    for name, value in {
        "packet_fill": fill,
        "packet_length": 160,
        "packet_offset": 80,
        "periodic_loss": True,
        "loss_period": 3,
    }.items():
        monkeypatch.setattr(Settings, name, lambda rng, value=value: value)
    samples = make_sine(130, 1)
    packets = effects.apply_packet_loss(samples, np.random.default_rng(0)).reshape(-1, 160)
    is_changed = (packets != samples.reshape(-1, 160)).any(axis=1)
    assert np.flatnonzero(is_changed).tolist() == list(range(3, 49, 3))
    assert packets[is_changed].std() / samples.std() == pytest.approx(expected_gain, abs=0.03)


@pytest.mark.parametrize(
    "synthesise",
    [
        tones.synthesise_tone,
        noise_events.synthesise_noise_event,
        instruments.synthesise_humming,
        instruments.synthesise_power_chords,
    ],
)
def test_synthesiser_gives_a_finite_signal_of_the_requested_length(synthesise):
    for seed in range(60):
        samples = synthesise(RATE, np.random.default_rng(seed))
        assert len(samples) == RATE
        assert 1e-4 < samples.std() < 30


def test_tones_have_about_unit_amplitude():
    for seed in range(60):
        assert 0.01 < tones.synthesise_tone(RATE, np.random.default_rng(seed)).std() < 3


def test_riff_has_the_requested_length_and_a_low_spectrum():
    for seed in range(20):
        samples = instruments.synthesise_riff(3 * RATE + 1, np.random.default_rng(seed))
        assert len(samples) == 3 * RATE + 1
        power = np.abs(np.fft.rfft(samples)) ** 2
        assert power[: len(power) // 2].sum() > 0.9 * power.sum()
