"""The stock nets on speech: single words, pauses, noisy lines and outages."""

import numpy as np
import pytest
import soundfile
import soxr
from scipy import linalg, signal

import linesift
from line_sounds import (
    RATE,
    SENTENCE,
    STOCK_NETS,
    WORDS,
    add_idle_line,
    add_noise,
    compute_label_fraction,
    find_decided_labels,
    find_segment_times,
    load_excerpt,
    load_recording,
    make_cadence,
    make_silence,
    scale_to_dbov,
    simulate_line,
    stream_samples,
)
from linesift.stock import STOCK_MODELS

NOISE_CONDITIONS = [
    (noise, dbov)
    for noise in ("white", "pink", "hum 50", "buzz 60")
    for dbov in (-75, -65, -55, -42)
]


def find_transitions(frames, label):
    """Return the frame indices at which the steady label changes to or from `label`."""
    return np.flatnonzero(np.diff(frames.steady == label, prepend=False))


def assert_word_detected(net, preceding_audio, word, noise=None, dbov=-55):
    call = add_noise(noise, dbov, np.hstack([preceding_audio, word, make_silence(1.5)]))
    start, end = len(preceding_audio) / RATE, (len(preceding_audio) + len(word)) / RATE
    assert find_segment_times(net, call, "speech") == pytest.approx([start, end], abs=0.16)
    transition_times = find_transitions(stream_samples(net, call), "speech") / 100
    assert len(transition_times) == 2
    onset, release = transition_times
    assert start < onset < start + 0.4
    assert end < release < end + 0.7


@pytest.mark.parametrize("noise", [None, "white"])
@pytest.mark.parametrize("word", WORDS)
def test_detects_word_at_any_offset_in_first_second(net, word, noise):
    for start in np.arange(0, 1, 0.07):
        assert_word_detected(net, make_silence(start), WORDS[word], noise)


@pytest.mark.parametrize("noise", [None, "white"])
@pytest.mark.parametrize("dbov", [-26, -40])
@pytest.mark.parametrize("word", WORDS)
@pytest.mark.parametrize("preceding_audio", ["ringback", "hold", "idle line"])
def test_detects_word_after_ringback_hold_or_idle_line(net, preceding_audio, word, dbov, noise):
    preceding_signals = {
        "ringback": scale_to_dbov(-26, make_cadence((440, 480), 2, 4))[: round(9.5 * RATE)],
        "hold": np.append(load_recording("hold")[: 15 * RATE], make_silence(1)),
        "idle line": make_silence(120),
    }
    assert_word_detected(
        net, preceding_signals[preceding_audio], scale_to_dbov(dbov, WORDS[word]), noise, -60
    )


@pytest.mark.parametrize("model", STOCK_MODELS)
def test_extract_retains_first_word(model, tmp_path):
    word, trained_classes = WORDS["long"], linesift.load_model(model).trained_classes
    soundfile.write(
        tmp_path / "call.wav", np.hstack([make_silence(0.5), word, make_silence(2)]), RATE
    )
    # The other models cannot classify a single word.
    keep = "speech" if model in STOCK_NETS else trained_classes
    linesift.extract(tmp_path / "call.wav", tmp_path / "kept.wav", keep=keep, model=model)
    extracted_samples = soundfile.read(tmp_path / "kept.wav")[0]
    assert np.square(extracted_samples).sum() > 0.99 * np.square(word).sum()
    assert len(extracted_samples) < 1.5 * RATE


@pytest.mark.parametrize(("noise", "dbov"), NOISE_CONDITIONS)
def test_speech_boundaries_on_noisy_line_match_clean_line(net, noise, dbov):
    call = np.hstack([make_silence(2), SENTENCE, make_silence(2), WORDS["long"], make_silence(3)])
    noisy_call = add_noise(noise, dbov, call)
    assert find_segment_times(net, call, "speech") == pytest.approx([2, 4.25, 6.25, 6.76], abs=0.1)
    assert find_segment_times(net, noisy_call, "speech") == pytest.approx(
        find_segment_times(net, call, "speech"), abs=0.15
    )
    expected_transitions = find_transitions(stream_samples(net, call), "speech")
    assert find_transitions(stream_samples(net, noisy_call), "speech") == pytest.approx(
        expected_transitions, abs=15
    )


@pytest.mark.parametrize("noise", [None, "white"])
def test_voice_matches_speech_activity(net, noise):
    call = np.hstack([make_silence(1), SENTENCE, make_silence(0.4), SENTENCE, make_silence(2)])
    has_voice = stream_samples(net, add_noise(noise, -50, call)).voice >= 0.5
    assert has_voice[105:320].mean() > 0.9
    assert not has_voice[np.r_[20:100, 345:365, 610:790]].any()


@pytest.mark.parametrize("model", STOCK_MODELS)
def test_outage_during_word_ends_speech(model):
    stream = linesift.Stream(model)
    speech = add_noise("white", -55, load_recording("woman"))
    assert stream.push(speech[: 8 * RATE]).steady[-1] == "speech"
    gap_frames = stream.skip(2 * RATE)
    assert "speech" not in gap_frames.steady[70:]
    assert gap_frames.events[-1] == (pytest.approx(8, abs=0.1), "silence", "speech")
    if stream.model.has_voice:
        assert "speech" not in stream.push(add_noise("white", -55, make_silence(3))).steady


def test_lost_packet_does_not_end_speech(net):
    stream, steady = linesift.Stream(net), []
    for index, packet in enumerate(load_recording("woman")[: 10 * RATE].reshape(-1, 160)):
        steady += (stream.skip(160) if index % 10 == 9 else stream.push(packet)).steady.tolist()
    assert set(steady[50:]) == {"speech"}


def compute_lpc(frame):
    """Return the polynomial and gain of a 10th-order linear predictor."""
    frame = frame * np.hanning(len(frame))
    autocorrelation = (
        np.correlate(frame, frame, "full")[len(frame) - 1 :][:11] * np.r_[1.0001, np.ones(10)]
    )
    polynomial = np.r_[1, -linalg.solve_toeplitz(autocorrelation[:-1], autocorrelation[1:])]
    return polynomial, np.sqrt(polynomial @ autocorrelation)


def synthesise_monotone(frames, pitch_hz):
    """Synthesise one hop per frame from its LPC filter, at `pitch_hz` with 0.8% jitter."""
    rng = np.random.default_rng(0)
    periods = RATE / pitch_hz * rng.normal(1, 0.008, len(frames) * 80)
    source = 0.02 * rng.normal(size=len(frames) * 80)
    pulses = np.cumsum(periods).astype(int)
    source[pulses[pulses < len(source)]] += 1
    hops, state = [], np.zeros(10)
    for frame, excitation in zip(frames, source.reshape(-1, 80), strict=True):
        polynomial, gain = compute_lpc(frame)
        hop, state = signal.lfilter([gain], polynomial, excitation, zi=state)
        hops.append(hop)
    return scale_to_dbov(-26, np.concatenate(hops))


def split_frames(samples):
    return np.lib.stride_tricks.sliding_window_view(samples, 240)[::80]


@pytest.mark.parametrize(("voice", "hz"), [("man", 105), ("woman", 200)])
def test_sustained_vowel_in_sentence_is_speech(net, voice, hz):
    speech = scale_to_dbov(-26, load_excerpt(voice, 1.2, 4.7))
    frames = split_frames(speech)
    vowel = synthesise_monotone([frames[frames.std(axis=1).argmax()]] * 90, hz)
    call = add_noise(
        "white", -60, np.hstack([speech[: 2 * RATE], vowel, speech[2 * RATE :], make_silence(1)])
    )
    assert set(stream_samples(net, call).steady[50:440]) == {"speech"}
    assert find_segment_times(net, call, "speech") == pytest.approx([0, 4.4], abs=0.15)


@pytest.mark.parametrize("hz", [130, 240])
@pytest.mark.parametrize("word", WORDS)
def test_isolated_monotone_syllable_is_speech(net, word, hz):
    assert_word_detected(
        net, make_silence(2), synthesise_monotone(split_frames(WORDS[word]), hz), "white", -60
    )


@pytest.mark.parametrize(
    ("voice", "speed"), [("man", 0.85), ("man", 1), ("woman", 1), ("woman", 1.2), ("woman", 1.4)]
)
def test_speech_recall_is_independent_of_pitch(net, voice, speed):
    resampled_speech = soxr.resample(
        load_recording(voice), RATE * speed, RATE
    )  # 1.4: a child's pitch and size
    assert (
        compute_label_fraction(
            stream_samples(net, simulate_line(resampled_speech)).labels[50:], "speech"
        )
        > 0.98
    )


def test_inter_word_pauses_are_speech_and_idle_line_is_noise(net):
    frames = stream_samples(
        net, simulate_line(np.hstack([load_recording("man"), make_silence(6)]), -16)
    )
    assert compute_label_fraction(frames.labels[np.r_[90:118, 551:583, 996:1022]], "speech") > 0.95
    assert "silence" not in frames.labels[10:]
    assert set(frames.labels[1600:]) == set(frames.steady[1600:]) == {"noise"}


@pytest.mark.parametrize("hz", [110, 210])
def test_vocoded_voice_is_speech(net, hz):
    call = add_idle_line(synthesise_monotone(split_frames(load_excerpt("woman", 0, 4)), hz))
    assert not find_decided_labels(net, call) & {"music", "song"}
    assert compute_label_fraction(stream_samples(net, call).steady[150:], "speech") > 0.95


@pytest.mark.parametrize("word", WORDS)
def test_detects_quiet_word_after_idle_line(net, word):
    assert_word_detected(net, make_silence(20), scale_to_dbov(-48, WORDS[word]), "white", -62)


@pytest.mark.parametrize("speed", [0.7, 1, 1.3])
@pytest.mark.parametrize("voice", ["greeting", "woman"])
def test_greeting_after_silence_is_never_silence_or_song(net, voice, speed):
    greeting = scale_to_dbov(-22, soxr.resample(load_excerpt(voice, 0.07, 2.3), RATE * speed, RATE))
    call = np.hstack([make_silence(4), greeting, make_silence(1)])
    assert not find_decided_labels(net, call) & {"music", "song"}
    expected_times = [0, 4, len(call) / RATE - 1, len(call) / RATE]
    assert find_segment_times(net, call, "silence") == pytest.approx(expected_times, abs=0.15)
