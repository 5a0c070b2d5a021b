"""Downmixes to mono, with polarity correction so that inverted channels do not cancel."""

from collections.abc import Iterable, Iterator

import numpy as np

from linesift_reference.signals import Floats, Samples

from .samples import align_blocks, to_float32

WINDOW_SECONDS = 0.1  # length of the correlation window
# At this correlation, the powers of the sum and the difference signal differ by a factor of 4.
MIN_CORRELATION = 0.6


def mix_blocks(blocks: Iterable[Samples], sample_rate: int, channel_count: int) -> Iterator[Floats]:
    """Yield the channel mean, inverting a channel while it is anticorrelated with earlier ones."""
    window_length = round(WINDOW_SECONDS * sample_rate)
    polarities = np.ones(channel_count, np.float32)
    for block in align_blocks(map(to_float32, blocks), window_length):
        yield _mix_windows(
            block.reshape(-1, min(window_length, len(block)), channel_count), polarities
        )


def _mix_windows(windows: Floats, polarities: Floats) -> Floats:
    """Downmix `windows` (windows x samples x channels) and update `polarities` in place."""
    channel_sum = windows[:, :, 0].copy()
    for channel in range(1, len(polarities)):
        channel_samples = windows[:, :, channel]
        centred_mix, centred_channel = (
            signal - signal.mean(axis=1, keepdims=True)
            for signal in (channel_sum / channel, channel_samples)
        )
        cross_power = 2 * np.vecdot(centred_mix, centred_channel)
        power = np.vecdot(centred_mix, centred_mix) + np.vecdot(centred_channel, centred_channel)
        # An uncorrelated window inherits the polarity of the last correlated one.
        is_correlated = np.abs(cross_power) > MIN_CORRELATION * power
        last_correlated_index = np.maximum.accumulate(
            np.where(is_correlated, np.arange(len(cross_power)), -1)
        )
        signs = np.append(np.sign(cross_power), polarities[channel])[last_correlated_index]
        polarities[channel] = signs[-1]
        channel_sum += channel_samples * signs[:, None]
    return channel_sum.reshape(-1, 1) / len(polarities)
