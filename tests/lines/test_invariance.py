"""Labels are invariant to DC offset, level, elapsed time, sample rate and encoding."""

import numpy as np
import pytest
import soundfile
import soxr

import linesift
from line_sounds import RATE, add_noise, make_silence, make_sines, scale_to_dbov, stream_samples
from linesift.stock import STOCK_MODELS
from signals import load_demo_call

CALL = load_demo_call() / 32768


@pytest.mark.parametrize("offset", [8, 2048, -16384])
@pytest.mark.parametrize("model", STOCK_MODELS)
def test_labels_are_invariant_to_dc_offset(model, offset):
    call = add_noise(
        "white",
        -58,
        np.hstack(
            [
                make_silence(1),
                scale_to_dbov(-36, CALL),
                make_silence(1),
                make_sines(1, 1000) / 50,
                make_silence(2),
            ]
        ),
    )
    pcm = np.rint(call * 32768).astype(np.int16)
    baseline, offset_frames = (
        stream_samples(model, pcm),
        stream_samples(model, pcm + np.int16(offset)),
    )
    np.testing.assert_array_equal(offset_frames.labels, baseline.labels)
    assert offset_frames.events == baseline.events


@pytest.mark.parametrize("dbov", [-16, -36, -46])
def test_labels_are_invariant_to_level(net, dbov):
    baseline, scaled_frames = (
        stream_samples(net, scale_to_dbov(level, CALL)) for level in (-26, dbov)
    )
    has_signal = (baseline.labels != "silence") & (scaled_frames.labels != "silence")
    assert has_signal.mean() > 0.97
    assert (baseline.labels == scaled_frames.labels)[has_signal].mean() > 0.98


def test_labels_do_not_drift_over_two_hours(net):
    stream, call = (
        linesift.Stream(net, mfcc=False),
        load_demo_call()[: 2992 * 80],
    )  # a whole number of steps
    repetitions = [stream.push(call) for _ in range(240)]  # two hours
    first_labels, second_labels, last_labels = (repetitions[index].labels for index in (0, 1, -1))
    assert (second_labels == last_labels).mean() > 0.995
    assert (first_labels == last_labels).mean() > 0.95


@pytest.mark.parametrize(
    ("rate", "subtype"),
    [(16000, "PCM_16"), (44100, "PCM_16"), (8000, "ALAW"), (8000, "ULAW"), (8000, "GSM610")],
)
def test_segments_are_stable_across_sample_rates_and_codecs(net, tmp_path, rate, subtype):
    path = tmp_path / "call.wav"
    soundfile.write(path, soxr.resample(CALL, RATE, rate), rate, subtype)
    baseline = linesift.classify(CALL, rate=RATE, model=net).segments
    transcoded_segments = linesift.classify(path, model=net).segments
    assert [s.label for s in baseline] == ["speech", "music", "song", "speech"]
    assert [s.label for s in transcoded_segments] == [s.label for s in baseline]
    assert [s.end for s in transcoded_segments] == pytest.approx([s.end for s in baseline], abs=0.5)
