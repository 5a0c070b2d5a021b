import pickle
from pathlib import Path

import numpy as np
import pytest

import linesift
from linesift import LinesiftError
from linesift.stock import DEMO_CALL


def test_exports_every_public_name():
    assert all(callable(getattr(linesift, name)) for name in linesift.__all__)
    assert Path(linesift.__file__).with_name("py.typed").exists()


def test_path_and_array_give_equal_results(call):
    result = linesift.classify(DEMO_CALL)
    assert (result.duration, result.model) == (len(call) / 8000, linesift.load_model().hash)
    assert sum(result.seconds.values()) == pytest.approx(result.duration)
    assert pickle.loads(pickle.dumps(result)) == result
    for samples in (call, call.astype(">i2"), call / 32768, np.float32(call / 32768)[:, None]):
        assert linesift.classify(samples, rate=8000.0).segments == result.segments


@pytest.mark.parametrize(
    ("samples", "rate", "expected_message"),
    [
        (np.zeros(800), None, "rate"),
        (np.zeros(800), 8, "sample rate"),
        (np.zeros(800), "8000", "sample rate"),
        (np.array([0, np.nan]), 8000, "NaN"),
        (np.array([0, -np.inf]), 8000, "infinity"),
        (np.full(800, 3000.0), 8000, "32768"),
        (np.zeros((2, 8000)), 8000, "shape"),
        (np.zeros((800, 2, 2)), 8000, "shape"),
        (np.zeros(800, np.int32), 8000, "int32"),
        (bytes(800), 8000, "frombuffer"),
        (np.zeros(0), 8000, "no audio"),
    ],
)
def test_rejects_invalid_arrays(samples, rate, expected_message):
    with pytest.raises(LinesiftError, match=expected_message):
        linesift.classify(samples, rate=rate)


@pytest.mark.parametrize("engine", ["fixed", "float"])
def test_frames_are_independent_of_block_size(speech, engine):
    samples, stream = speech[:16_000], linesift.Stream(engine=engine)
    expected = stream.push(samples)
    stream.reset()
    block_sizes = [0, 1, 160, 200, 0, *np.random.default_rng(0).integers(0, 700, 40)]
    blocks = np.split(samples, np.cumsum(block_sizes))
    block_frames = [
        stream.push(block / 32768 if index % 2 else block) for index, block in enumerate(blocks)
    ]
    assert expected.scores.shape == (200, len(stream.classes))
    assert np.array_equal(
        np.concatenate([frames.steady for frames in block_frames]), expected.steady
    )
    assert np.allclose(
        np.concatenate([frames.scores for frames in block_frames]), expected.scores, atol=1e-6
    )


def test_stream_options_change_labels(speech):
    def compute_frames(**options):
        return linesift.Stream("gmm", **options).push(speech)

    assert (compute_frames().labels == "speech").mean() > 0.8
    assert (compute_frames(bias={"music": 30}).labels == "music").mean() > 0.8
    assert (compute_frames(silence_level=-3).labels == "silence").all()
    assert np.array_equal(compute_frames(hangover=0).steady, compute_frames().labels)
    assert not np.array_equal(compute_frames().steady, compute_frames().labels)


def test_skip_advances_clock_and_repeats_last_label(speech):
    stream = linesift.Stream()
    last_label = stream.push(speech[:8040]).labels[-1]
    assert list(stream.skip(np.int64(200)).labels) == [last_label] * 3


@pytest.mark.parametrize(
    ("invalid_call", "expected_message"),
    [
        (lambda: linesift.Stream("nothing"), "stock models are"),
        (lambda: linesift.Stream(DEMO_CALL), "not a linesift model"),
        (lambda: linesift.Stream(engine="fast"), "fixed or float"),
        (lambda: linesift.Stream(bias=1.0), "bias maps"),
        (lambda: linesift.Stream(bias={"talk": 1}), "talk"),
        (lambda: linesift.Stream(hangover=-1), "hangover"),
        (lambda: linesift.Stream().push(np.zeros((80, 2), np.int16)), "one channel"),
        (lambda: linesift.Stream().push(np.full(80, np.nan)), "NaN"),
        (lambda: linesift.Stream().skip(-1), "lost samples"),
    ],
)
def test_stream_rejects_invalid_arguments(invalid_call, expected_message):
    with pytest.raises(LinesiftError, match=expected_message):
        invalid_call()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, 8, -32768])
def test_constant_signal_is_one_silence_segment(value):
    result = linesift.classify(np.full(16_000, value, np.int16), rate=8000)
    assert result.segments == [linesift.Segment(0, 2, "silence", 1, 0)]


@pytest.mark.slow
def test_classify_runs_on_dask_cluster(save_audio, speech, music):
    import dask.bag
    from dask.distributed import Client

    paths = [save_audio("a.wav", speech).resolve(), save_audio("b.wav", music).resolve()]
    model = linesift.load_model("gmm")
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None):
        results = dask.bag.from_sequence(paths).map(linesift.classify, model=model).compute()
    assert results == [linesift.classify(path, model=model) for path in paths]
