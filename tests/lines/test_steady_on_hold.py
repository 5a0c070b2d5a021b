"""How `music_presence` gates the steady label, on ideal logits."""

import numpy as np
import pytest

from decisions import (
    MODEL,
    QUIET_DBOV,
    Turn,
    make_idle_turn,
    make_sound_turn,
    make_speech_turn,
    make_voice_model,
    run_decision_stage,
)
from linesift_reference.stages.voice_rule import MUSIC_START_SECONDS

# Long enough to start speech on an idle line, but not on hold.
BURST_SECONDS = (MODEL.speech_start + MODEL.speech_start_on_hold) / 2
SUSTAINED_SECONDS = MUSIC_START_SECONDS + 1
MUSIC, SONG = (make_sound_turn(SUSTAINED_SECONDS, label) for label in ("music", "song"))


def list_events(*turns, model=MODEL):
    return [event[:2] for event in run_decision_stage(*turns, model=model).events]


@pytest.mark.parametrize("hold", [MUSIC, SONG])
def test_speech_threshold_is_higher_only_while_music_is_audible(hold):
    burst_over_music = make_speech_turn(BURST_SECONDS, music_presence=1)
    assert list_events(hold, burst_over_music, hold) == [(0, hold.label)]
    speech_event = (hold.seconds, "speech")
    assert list_events(hold, make_speech_turn(BURST_SECONDS))[-1] == speech_event
    assert list_events(hold, make_speech_turn(0.2, music_presence=1))[-1] == speech_event


def test_uncertain_voice_starts_speech_over_music_but_not_in_song():
    uncertain_turn = make_speech_turn(0.5, voice=0.7, music_presence=1)
    assert list_events(MUSIC, uncertain_turn)[-1] == (MUSIC.seconds, "speech")
    assert list_events(SONG, uncertain_turn, SONG) == [(0, "song")]


def test_word_is_detected_if_music_presence_falls_at_its_end():
    word = make_speech_turn(0.4, voice=0.7, music_presence=1)
    assert list_events(SONG, word, make_idle_turn(0.1))[-1] == (SONG.seconds, "speech")


def test_beep_is_tone_only_once_music_has_stopped():
    assert list_events(MUSIC, make_sound_turn(0.2, "tone"))[-1] == (MUSIC.seconds, "tone")
    assert list_events(MUSIC, Turn(0.2, "tone", music_presence=1), MUSIC) == [(0, "music")]


def test_label_change_during_word_preserves_speech_evidence():
    word = Turn(BURST_SECONDS, "noise", voice=1)
    events = list_events(MUSIC, make_idle_turn(0.35), word)
    assert [label for _, label in events] == ["music", "noise", "speech"]
    assert events[-1][0] == pytest.approx(MUSIC.seconds + 0.35)


@pytest.mark.parametrize("music_presence", [True, False])
def test_sustained_music_becomes_steady_and_is_dated_from_its_onset(music_presence):
    model = make_voice_model(music_presence=music_presence)
    frames = run_decision_stage(make_idle_turn(1), MUSIC, model=model)
    assert [event[:2] for event in frames.events] == [(0, "noise"), (1, "music")]
    assert np.argmax(frames.steady == "music") == 100 + round(100 * MUSIC_START_SECONDS)


@pytest.mark.parametrize("music_presence", [True, False])
@pytest.mark.parametrize(
    "context",
    [make_idle_turn(0), make_idle_turn(1), make_speech_turn(1), make_sound_turn(1, "tone")],
    ids=["cold start", "noise", "speech", "tone"],
)
def test_short_music_never_becomes_steady(context, music_presence):
    short_music = make_sound_turn(0.9 * MUSIC_START_SECONDS, "music")
    model = make_voice_model(music_presence=music_presence)
    turns = [context, short_music, make_idle_turn(1, QUIET_DBOV)] * 3
    assert "music" not in run_decision_stage(*turns, model=model).steady


def test_blocked_class_is_selected_by_evidence_not_by_index():
    assert [label for _, label in list_events(Turn(0.5, "music"), SONG)] == ["song"]


@pytest.mark.parametrize(
    ("classes", "expected_label"),
    [(["speech", "music", "noise", "tone"], "noise"), (["speech", "music", "tone"], "silence")],
)
def test_music_class_without_music_presence_falls_back(classes, expected_label):
    model = make_voice_model(classes=classes)
    for context in (make_speech_turn(1), make_sound_turn(1, "tone")):
        events = list_events(context, Turn(10, "music", music_presence=0.6), model=model)
        assert events == [(0, context.label), (1, expected_label)]


def test_music_after_speech_does_not_delay_release():
    frames = run_decision_stage(make_speech_turn(1), MUSIC)
    assert np.flatnonzero(frames.steady == "speech")[-1] == 100 + round(100 * MODEL.speech_end) - 2
    assert [event[:2] for event in frames.events] == [(0, "speech"), (1, "noise"), (1.01, "music")]


def test_music_under_speech_is_steady_as_soon_as_speech_ends():
    announcement = make_speech_turn(SUSTAINED_SECONDS, music_presence=1)
    assert list_events(announcement, MUSIC) == [(0, "speech"), (announcement.seconds, "music")]
