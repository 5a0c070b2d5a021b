"""`BlockStream` against `Stream`, with arbitrary packet boundaries and lost packets."""

import numpy as np
import pytest

from linesift import Stream
from linesift.pipeline.blocks import BlockStream
from linesift.pipeline.resampler import Resampler
from signals import resample_demo_call


@pytest.mark.parametrize("engine", ["fixed", "float"])
@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("block_frames", [1, 10])
def test_blocks_match_stream_frames_and_resampled_samples(block_frames, rate, engine):
    clip = resample_demo_call(rate)[rate // 2 : rate // 2 + 237 * rate // 100]
    packets = np.split(clip, np.sort(np.random.default_rng(0).integers(0, len(clip), 40)))
    options = {"rate": rate, "engine": engine, "encoding": "s16le"}
    stream, resampler = Stream(**options), Resampler(rate)
    block_stream = BlockStream(block_frames=block_frames, **options)
    block_stream.push(clip[:901]), block_stream.skip(3), block_stream.reset()
    blocks, expected_frames, expected_samples = [], [], []
    for index, packet in enumerate(packets):
        if index % 9 in (3, 4):
            blocks.append(block_stream.skip(len(packet)))
            expected_frames.append(stream.skip(len(packet)))
            expected_samples.append(np.zeros(resampler.skip(len(packet)), np.int16))
        else:
            blocks.append(block_stream.push(packet.tobytes() if index % 2 else packet))
            expected_frames.append(stream.push(packet))
            expected_samples.append(packet if rate == 8000 else resampler.push(packet))
        assert block_stream.time == stream.time
    assert all(len(block) % block_frames == 0 for block in blocks if block)
    blocks = [block for block in [*blocks, block_stream.flush()] if block]

    assert stream.time == 2.37
    assert [block.frame_offset + len(block) for block in blocks] == [
        *(block.frame_offset for block in blocks[1:]),
        237,
    ]
    assert all(len(block.samples) == 80 * len(block) for block in blocks)
    assert np.array_equal(
        np.concatenate([block.samples for block in blocks]), np.concatenate(expected_samples)
    )
    scores, expected_scores = (
        np.vstack([frames.scores for frames in results]) for results in (blocks, expected_frames)
    )
    np.testing.assert_allclose(scores, expected_scores, atol=1e-6)
    events, expected_events = (
        [event for frames in results for event in frames.events]
        for results in (blocks, expected_frames)
    )
    assert events == expected_events != []
