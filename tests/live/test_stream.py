"""`Stream` with each sample rate and encoding, and arbitrary packet boundaries."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from linesift import LinesiftError, Stream
from signals import load_demo_call, resample_demo_call

CLIP = load_demo_call()[4000:20000]


def resample_clip(rate):
    return resample_demo_call(rate)[rate // 2 : 5 * rate // 2]


def encode_samples(samples, encoding):
    """Return `samples` as bytes in `encoding`, and the result of decoding those bytes."""
    subtype = {"ulaw": "ULAW", "alaw": "ALAW", "f32le": "FLOAT"}.get(encoding, "PCM_16")
    raw_format = {
        "format": "RAW",
        "subtype": subtype,
        "endian": "BIG" if "be" in encoding else "LITTLE",
    }
    soundfile.write(file := io.BytesIO(), samples / 32768, 8000, **raw_format)
    file.seek(0)
    return file.getvalue(), soundfile.read(file, samplerate=8000, channels=1, **raw_format)[0]


def assert_frames_equal(
    packet_frames,
    expected_frames,
    fields=("labels", "steady", "voice", "music_presence", "scores", "mfcc"),
):
    for field in fields:
        actual = np.concatenate([getattr(frames, field) for frames in packet_frames])
        expected = getattr(expected_frames, field)
        if actual.dtype.kind == "f":
            np.testing.assert_allclose(actual, expected, atol=1e-6)  # below one fixed-point LSB
        else:
            assert np.array_equal(actual, expected)
    assert [event for frames in packet_frames for event in frames.events] == expected_frames.events


@pytest.mark.parametrize("engine", ["fixed", "float"])
@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("encoding", ["s16le", "s16be", "f32le", "ulaw", "alaw"])
def test_arbitrarily_split_bytes_match_decoded_samples(encoding, rate, engine):
    data, samples = encode_samples(resample_clip(rate), encoding)
    expected_frames = Stream(rate=rate, engine=engine).push(samples)
    assert len(expected_frames) == 200 and expected_frames.events

    offsets = [0, 0, 1, *np.sort(np.random.default_rng(rate).integers(1, len(data), 30)), len(data)]
    packet_types = [
        bytes,
        bytes,
        bytearray,
        bytes,
        memoryview,
        lambda chunk: np.frombuffer(chunk, np.uint8),
    ]
    stream = Stream(rate=rate, encoding=encoding, engine=engine)
    stream.push(data[:1001])
    stream.reset()
    packets = [
        packet_types[index % len(packet_types)](data[offsets[index] : offsets[index + 1]])
        for index in range(len(offsets) - 1)
    ]
    assert_frames_equal(list(map(stream.push, packets)), expected_frames)


@pytest.mark.parametrize("rate", [16000, 24000, 44100, 48000])
def test_resampled_packets_add_no_buffering_and_match_8_khz(rate):
    data, packet_size = resample_demo_call(rate).tobytes(), rate // 50 * 2
    stream = Stream(rate=rate, encoding="s16le")
    packet_frames = [
        stream.push(data[start : start + packet_size]) for start in range(0, len(data), packet_size)
    ]
    assert {len(frames) for frames in packet_frames[:-1]} == {2}
    steady = np.concatenate([frames.steady for frames in packet_frames])
    assert np.mean(steady == Stream().push(load_demo_call()).steady) >= 0.98


@pytest.mark.parametrize("encoding", ["ulaw", "alaw"])
def test_g711_matches_pcm(encoding):
    steady = Stream(encoding=encoding).push(encode_samples(load_demo_call(), encoding)[0]).steady
    assert np.mean(steady == Stream().push(load_demo_call()).steady) >= 0.98


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_skip_counts_samples_at_stream_rate(rate):
    stream = Stream(rate=rate)
    assert sum(len(stream.skip(7)) for _ in range(rate // 7 + 1)) == 100
    assert len(stream.skip(9 * rate)) == 900
    speech_event = next(
        event for event in stream.push(resample_clip(rate)).events if event.label == "speech"
    )
    assert 10 <= speech_event.time < 11
    with pytest.raises(LinesiftError, match="lost samples"):
        stream.skip(3600 * rate + 1)


@pytest.mark.parametrize("rate", [6000, 16000, 44100])
def test_dc_offset_causes_no_transient_at_start_or_after_skip(rate):
    noise = np.random.default_rng(0).integers(-5, 6, (50, rate // 50), np.int16)
    results = []
    for packets in (noise, noise + 3000):
        stream = Stream(rate=rate)
        stream.push(packets[0] - 9000)
        stream.reset()
        stream.push(packets[0, :0])
        packet_frames = [
            stream.push(packet) if index % 10 else stream.skip(len(packet))
            for index, packet in enumerate(packets)
        ]
        assert {label for frames in packet_frames for label in frames.labels} == {"silence"}
        results.append(np.vstack([frames.mfcc for frames in packet_frames]))
    assert np.array_equal(*results)


def test_partial_sample_is_preserved_across_skip():
    data, byte_stream, sample_stream = CLIP.tobytes(), Stream(encoding="s16le"), Stream()
    byte_stream.push(data[:1601]), sample_stream.push(CLIP[:800])
    byte_stream.skip(160), sample_stream.skip(160)
    assert_frames_equal([byte_stream.push(data[1601:])], sample_stream.push(CLIP[800:]))


@pytest.mark.parametrize("engine", ["fixed", "float"])
@pytest.mark.parametrize("model", ["default", "gmm"])
def test_disabling_mfcc_preserves_other_fields(model, engine):
    frames = Stream(model, engine=engine, mfcc=False).push(CLIP)
    expected_frames = Stream(model, engine=engine).push(CLIP)
    assert_frames_equal(
        [frames], expected_frames, ("labels", "steady", "voice", "music_presence", "scores")
    )
    assert frames.mfcc.shape == (200, 0) and expected_frames.mfcc.any()


@pytest.mark.parametrize("gain", [1, 1.5])
def test_float32_rounds_and_clips_like_float64(gain):
    half_lsb_values = (
        np.random.default_rng(0).integers(-5, 5, 800) / 65536
    )  # rounding ties, at a low level
    floats = np.concatenate([half_lsb_values, gain * np.tile([1, -1, 0.3, -0.7], 40)]).astype(
        np.float32
    )
    assert_frames_equal([Stream().push(floats.repeat(2)[::2])], Stream().push(floats.astype(float)))


def test_typed_memoryview_is_read_as_samples():
    assert_frames_equal([Stream(encoding="ulaw").push(memoryview(CLIP))], Stream().push(CLIP))


@pytest.mark.parametrize("rate", [8000, 16000])
def test_unaligned_strided_and_byte_swapped_arrays_match_native_array(rate):
    unaligned_bytes = memoryview(b"\0" + CLIP.tobytes())[1:]
    expected_frames = Stream(rate=rate).push(CLIP)
    for packet in (
        unaligned_bytes,
        np.frombuffer(unaligned_bytes, np.int16),
        CLIP.repeat(2)[::2],
        CLIP.astype(">i2"),
        (CLIP / 32768).astype(">f4"),
    ):
        assert_frames_equal([Stream(rate=rate, encoding="s16le").push(packet)], expected_frames)


@pytest.mark.parametrize("engine", ["fixed", "float"])
@pytest.mark.parametrize("rate", [8000, 44100])
def test_time_includes_skips_and_excludes_rejected_packets(rate, engine):
    stream = Stream(rate=rate, engine=engine)
    stream.push(np.zeros(rate // 4, np.int16))
    stream.skip(count=rate), stream.skip(samples=rate // 2)
    with pytest.raises(LinesiftError, match="NaN"):
        stream.push(np.array([0, np.nan] * 80, np.float32))
    assert stream.time == 1.75
    assert stream.push(np.zeros(rate // 50)).frame_offset == 175
    stream.reset()
    assert stream.time == 0


def test_concurrent_calls_lose_no_frames():
    stream = Stream()
    calls = [(stream.push, CLIP[:123]), (stream.push, CLIP[:4321]), (stream.skip, 56)] * 160
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda call: call[0](call[1]), calls))
    indices = [frames.frame_offset + index for frames in results for index in range(len(frames))]
    assert sorted(indices) == list(range(9000)) and stream.time == 90


def test_accepts_encoding_synonyms():
    data = encode_samples(CLIP, "ulaw")[0]
    assert_frames_equal([Stream(encoding="PCMU").push(data)], Stream(encoding="ulaw").push(data))


@pytest.mark.parametrize(
    ("invalid_call", "expected_message"),
    [
        (lambda: Stream().push(b"\xff" * 160), "bytes need their encoding"),
        (lambda: Stream(encoding="opus"), "one of s16le"),
        (lambda: Stream().push(np.zeros((160, 1), np.int16)), "1-D array"),
        (lambda: Stream().skip(), "lost samples"),
        (lambda: Stream().skip(1, samples=1), "not both"),
        (lambda: Stream(rate=16), "sample rate"),
        (lambda: Stream(rate="16000"), "sample rate"),
        (lambda: Stream(encoding="f32le").push(b"\xff" * 8), "NaN"),
        (lambda: Stream(encoding="ulaw").push("/////w=="), "samples must be"),
    ],
)
def test_rejects_invalid_arguments(invalid_call, expected_message):
    with pytest.raises(LinesiftError, match=expected_message):
        invalid_call()
