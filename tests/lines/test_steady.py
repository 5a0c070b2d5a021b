"""The gate and the steady label: the reference on ideal logits, and the C against the reference."""

from dataclasses import replace

import numpy as np
import pytest

import linesift
from decisions import (
    CLASSES,
    HISS_DBOV,
    MODEL,
    QUIET_DBOV,
    Turn,
    make_idle_turn,
    make_pause_turns,
    make_sound_turn,
    make_speech_turn,
    make_voice_model,
    run_decision_stage,
)
from linesift_codegen.engine.host import FixedEngine
from linesift_codegen.verify.parity import check_parity
from signals import concatenate_extreme_signals, load_demo_call


def find_speech_bounds(frames):
    return np.flatnonzero(frames.steady == "speech")[[0, -1]].tolist()


@pytest.mark.parametrize(
    ("level_dbov", "idle_label"), [(HISS_DBOV, "noise"), (QUIET_DBOV, "silence")]
)
def test_speech_onset_and_release_are_independent_of_line_noise(level_dbov, idle_label):
    frames = run_decision_stage(
        make_idle_turn(2, level_dbov),
        make_speech_turn(1),
        *make_pause_turns(0.45, level_dbov),
        make_speech_turn(0.55),
        *make_pause_turns(2, level_dbov),
    )
    start, end = round(MODEL.speech_start * 100), round(MODEL.speech_end * 100)
    assert find_speech_bounds(frames) == [200 + start, 400 + end - 2]
    assert frames.events[-2:] == [(2.0, "speech", idle_label), (4.0, idle_label, "speech")]


def test_click_neither_starts_nor_extends_speech():
    click = Turn(0.02, "noise", voice=1)
    frames = run_decision_stage(
        make_idle_turn(1),
        click,
        make_idle_turn(0.98),
        make_speech_turn(1),
        *make_pause_turns(0.4),
        click,
        make_idle_turn(2),
    )
    assert [event[:2] for event in frames.events] == [(0, "noise"), (2, "speech"), (3, "noise")]


@pytest.mark.parametrize("level_dbov", [HISS_DBOV, QUIET_DBOV])
def test_tone_after_speech_has_exact_event_times(level_dbov):
    frames = run_decision_stage(
        make_speech_turn(2),
        *make_pause_turns(0.3, level_dbov),
        make_sound_turn(0.15, "tone"),
        make_idle_turn(2, level_dbov),
    )
    assert [event.time for event in frames.events] == [0, 2.3, 2.45]
    assert frames.events[1].label == "tone"


def test_short_instrumental_gap_does_not_end_song():
    frames = run_decision_stage(
        make_sound_turn(3, "song"),
        make_sound_turn(1, "music"),
        make_sound_turn(2, "song"),
        make_sound_turn(3, "music"),
    )
    assert [event[:2] for event in frames.events] == [(0, "song"), (6, "music")]


def test_quiet_noise_is_silence_without_delay():
    assert set(
        run_decision_stage(make_sound_turn(1, "tone"), make_idle_turn(1, QUIET_DBOV)).labels[100:]
    ) == {"silence"}


def test_gate_has_hysteresis_at_silence_level():
    frames = run_decision_stage(*[make_idle_turn(0.03, -64), make_idle_turn(0.05, -66)] * 20)
    assert set(frames.labels) == {"noise"}


def test_speech_bias_shifts_voice():
    assert run_decision_stage(make_idle_turn(1), bias=12).voice == pytest.approx(0.5)


@pytest.mark.parametrize("engine", ["fixed", "float"])
def test_hangover_replaces_voice_rule(engine):
    def stream_demo_call(**options):
        return linesift.Stream(MODEL, engine=engine, **options).push(load_demo_call()[:40_000])

    assert stream_demo_call(hangover=0).steady.tolist() == stream_demo_call().labels.tolist()
    assert stream_demo_call().steady.tolist() != stream_demo_call().labels.tolist()


def test_hangover_events_are_backdated_by_delay_or_pause():
    model = replace(MODEL, delay=0.1).with_hangover(0.3)
    frames = run_decision_stage(
        make_idle_turn(1, QUIET_DBOV),
        make_speech_turn(2),
        make_sound_turn(2, "music"),
        Turn(2, "music", level_dbov=QUIET_DBOV),
        model=model,
    )
    assert [event.time for event in frames.events] == [1.0, 2.9, 5.0]


@pytest.mark.parametrize("engine", ["fixed", "float"])
def test_lost_samples_end_speech_like_a_pause(engine):
    stream = linesift.Stream(MODEL, engine=engine, bias={"speech": 31})
    assert stream.push(load_demo_call()[8000:16000]).steady[-1] == "speech"
    gap_frames = stream.skip(8000)
    assert (gap_frames.voice.max(), gap_frames.events) == (0, [(1.0, "silence", "speech")])
    assert (gap_frames.steady == "speech").sum() == round(MODEL.speech_end * 100) - 1


def test_c_decisions_match_reference():
    bursts = load_demo_call()[:120_000] * (np.arange(120_000) % 24_000 < 18_000)
    audio, transitions = np.concatenate([bursts, concatenate_extreme_signals()]), set()
    for seed in range(8):
        classes = np.random.default_rng(seed).permutation(CLASSES).tolist()
        if seed % 4 == 3:
            classes.remove("noise")
        model = make_voice_model(seed, classes, music_presence=seed % 3 != 0)
        model = replace(model, delay=0.02 * seed)
        stage_errors = check_parity(model, audio, FixedEngine(model).trace_hops).stages.stage_errors
        assert [
            name for name in ("voice", "lag", "label", "steady") if not stage_errors[name].passed
        ] == []
        transitions |= {event[1:] for event in FixedEngine(model).push(audio).events}
    # Random nets do not sustain music; tests/firmware/test_voice_rule.py covers every transition.
    assert {label for label, _ in transitions} >= {"speech", "noise", "tone", "silence"}
