"""In-memory audio files, encoded with libsndfile or FFmpeg."""

import io

import av
import numpy as np
import soundfile
import soxr


def resample_to_floats(samples, rate):
    """Convert int16 `samples` at 8 kHz to floats at `rate` Hz."""
    return soxr.resample(samples / 32768, 8000, rate)


def encode_with_sndfile(samples, container="WAV", subtype="PCM_16", rate=8000, **options):
    content = io.BytesIO()
    soundfile.write(content, samples, rate, subtype, format=container, **options)
    return content.getvalue()


class _UnseekableWriter:
    """Has no `seek`, so FFmpeg cannot finalise the header, as on a pipe."""

    def __init__(self, content):
        self.write = content.write


def encode_with_ffmpeg(
    tracks, container, codec, rate=8000, *, piped=False, packet_filter=None, **options
):
    """Encode `tracks`, each mono int16 at 8 kHz.

    `packet_filter(packet, time_seconds)` may modify the packet, and returns False to drop it.
    """
    content = io.BytesIO()
    with av.open(_UnseekableWriter(content) if piped else content, "w", container) as output:
        streams = [output.add_stream(codec, rate, options=options, layout="mono") for _ in tracks]
        for stream, samples in zip(streams, tracks, strict=True):
            floats = np.float32(resample_to_floats(samples, rate))[None]
            frame = av.AudioFrame.from_ndarray(floats, "flt", "mono")
            frame.sample_rate, frame.pts = rate, 0
            for packet in stream.encode(frame) + stream.encode(None):
                if packet_filter is None or packet_filter(packet, packet.pts * packet.time_base):
                    output.mux(packet)
    return content.getvalue()


def patch_data_length(wav, byte_count):
    """Return `wav` with the size field of its data chunk set to `byte_count`."""
    offset = wav.index(b"data") + 4
    return wav[:offset] + byte_count.to_bytes(4, "little") + wav[offset + 4 :]
