"""The stock nets on speech that overlaps or directly follows other sound."""

import numpy as np
import pytest

from line_sounds import (
    RATE,
    SENTENCE,
    WORDS,
    add_idle_line,
    compute_label_fraction,
    find_segment_times,
    load_excerpt,
    load_recording,
    make_engine,
    make_rain,
    make_silence,
    scale_to_dbov,
    stream_samples,
)

BACKGROUNDS = {name: load_recording(name) for name in ("hold", "coffee", "song")} | {
    "rain": make_rain(np.random.default_rng(0)),
    "engine": make_engine(np.random.default_rng(0)),
}
MUSIC_NAMES = ("hold", "coffee", "song")
CONDITIONS = [(name, snr_db) for name in MUSIC_NAMES for snr_db in (5, 15)]
CONDITIONS += [("rain", 0), ("engine", 0)]

# Utterances at 0 to 2.25 s and 4.25 to 6.5 s. The frame ranges omit 0.3 s after each boundary.
TALK = np.hstack([SENTENCE, make_silence(2), SENTENCE, make_silence(2)])
TALK_FRAMES, PAUSE_FRAMES = np.r_[30:225, 455:650], np.r_[255:425, 680:850]


def mix_background(name, snr_db):
    return TALK + scale_to_dbov(-26 - snr_db, np.resize(BACKGROUNDS[name], len(TALK)))


@pytest.mark.parametrize(("background", "snr_db"), CONDITIONS)
def test_talker_over_background_is_speech_from_first_word(net, background, snr_db):
    call = mix_background(background, snr_db)
    frames = stream_samples(net, call)
    assert compute_label_fraction(frames.steady[TALK_FRAMES], "speech") > 0.9
    assert find_segment_times(net, call, "speech") == pytest.approx([0, 2.25, 4.25, 6.5], abs=0.3)


@pytest.mark.parametrize(("background", "snr_db"), CONDITIONS)
def test_voice_falls_in_pauses_over_background(net, background, snr_db):
    has_voice = stream_samples(net, mix_background(background, snr_db)).voice >= 0.5
    assert has_voice[TALK_FRAMES].mean() > 0.8
    assert has_voice[PAUSE_FRAMES].mean() < 0.1


@pytest.mark.parametrize("music", MUSIC_NAMES)
def test_music_presence_stays_high_under_talker(net, music):
    background = scale_to_dbov(-36, load_recording(music)[: 8 * RATE])
    call = background + np.append(make_silence(3), load_excerpt("woman", 0, 5))
    assert (stream_samples(net, call).music_presence[300:] >= 0.5).mean() > 0.9


@pytest.mark.parametrize("background", ["rain", "engine"])
def test_music_presence_is_low_under_talker_in_noise(net, background):
    presence = stream_samples(net, mix_background(background, 10)).music_presence
    assert (presence[30:] >= 0.5).mean() < 0.05


@pytest.mark.parametrize("has_talker", [False, True])
@pytest.mark.parametrize("music", MUSIC_NAMES)
def test_music_presence_falls_within_one_second_of_cut(net, music, has_talker):
    following_audio = load_excerpt("woman", 0, 4) * has_talker
    call = add_idle_line(np.append(load_recording(music)[: 6 * RATE], following_audio), 0)
    has_music = stream_samples(net, call).music_presence >= 0.5
    assert has_music[100:600].mean() > 0.9
    assert not has_music[700:].any()


@pytest.mark.parametrize("gap_seconds", [0.05, 0.3])
@pytest.mark.parametrize("word", WORDS)
@pytest.mark.parametrize("music", MUSIC_NAMES)
def test_detects_word_immediately_after_hold(net, music, word, gap_seconds):
    parts = load_recording(music)[: 6 * RATE], make_silence(gap_seconds), WORDS[word]
    call = add_idle_line(np.hstack(parts), 0, 2)
    start, end = 6 + gap_seconds, len(call) / RATE - 2
    assert "speech" in stream_samples(net, call).steady[round(100 * start) : round(100 * end) + 50]
    assert find_segment_times(net, call, "speech") == pytest.approx([start, end], abs=0.2)
