import numpy as np
import pytest

from linesift import Stream
from linesift.pipeline.segments import BATCH_FRAMES, Segmenter
from linesift_reference.signals import HOP, RATE
from signals import load_demo_call


@pytest.mark.parametrize("model", ["default", "gmm"])
def test_batched_segments_match_live_segments(model):
    samples, stream = (
        np.resize(load_demo_call(), 5 * BATCH_FRAMES * HOP // 2),
        Stream(model, mfcc=False),
    )
    blocks = [stream.push(block) for block in np.array_split(samples, 101)]

    def compute_segments(live):
        segmenter = Segmenter(stream.model, live=live)
        segments = [segment for frames in blocks for segment in segmenter.push(frames)]
        return segments + segmenter.finish(len(samples) / RATE)

    expected = compute_segments(live=True)
    assert len(expected) > 10 and compute_segments(live=False) == expected
