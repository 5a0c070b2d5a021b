"""Audio through a codec or a noise suppressor and back, with its length and timing preserved.

Opus, G.723.1 and the wavelet denoiser come with PyAV. AMR, G.729 and Speex's suppressor are
system libraries, used only when asked for by name.
"""

import ctypes
import io
from collections.abc import Callable, Iterator, Sequence
from ctypes.util import find_library
from fractions import Fraction
from functools import cache

import av
import av.filter
import numpy as np
import soundfile
import soxr
from av.audio.codeccontext import AudioCodecContext
from numpy.random import Generator

from ..errors import OptionError, require
from ..signals import FULL_SCALE, RATE, Floats, to_pcm
from .levels import compute_rms
from .settings import Settings

BUNDLED_CODECS = ("opus", "g723.1", "wavelet")
SYSTEM_LIBRARIES = {  # the library, and its Debian package
    "amr": ("opencore-amrnb", "libopencore-amrnb0"),
    "g729": ("bcg729", "libbcg729-0"),
    "speex": ("speexdsp", "libspeexdsp1"),
}
FLUSH_SAMPLE_COUNT = 480  # samples of padding that flush any codec
SPEEX_SET_NOISE_SUPPRESS = 18

Pointer = ctypes.c_void_p


def apply_waveform_codec(samples: Floats, subtype: str) -> Floats:
    """One of libsndfile's, such as ULAW or GSM610. Peaks above full scale are clipped."""
    stream = io.BytesIO()
    soundfile.write(stream, to_pcm(samples), RATE, subtype, format="WAV")
    stream.seek(0)
    return soundfile.read(stream, len(samples), dtype="float32")[0].astype(samples.dtype)


def check_codecs(names: Sequence[str]) -> None:
    for name in names:
        require(name in CODECS, f"codecs: no codec {name!r}; use {', '.join(CODECS)}", OptionError)
        if name in SYSTEM_LIBRARIES:
            _load_library(name)


def transcode(samples: Floats, name: str, rng: Generator) -> Floats:
    """With a random bit rate or strength."""
    process, delay = CODECS[name]
    padded = np.pad(samples, (0, FLUSH_SAMPLE_COUNT + -len(samples) % FLUSH_SAMPLE_COUNT)).astype(
        np.float32
    )
    return process(padded, rng)[delay : delay + len(samples)].astype(samples.dtype)


def _build_frame(samples: Floats) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(to_pcm(samples)[None], "s16", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    return frame


def _apply_ffmpeg_codec(samples: Floats, name: str, bit_rate: int, **options: str) -> Floats:
    encoder, decoder = (av.CodecContext.create(name, mode) for mode in ("w", "r"))
    assert isinstance(encoder, AudioCodecContext) and isinstance(decoder, AudioCodecContext)
    encoder.sample_rate = decoder.sample_rate = RATE
    encoder.layout = decoder.layout = "mono"
    encoder.format, encoder.bit_rate, encoder.options = "s16", bit_rate, dict(options)
    packets = encoder.encode(_build_frame(samples)) + encoder.encode(None)
    # Raw bytes, since some FFmpegs attach a count of samples to skip, which would alter the delay.
    frames = [frame for packet in packets for frame in decoder.decode(av.Packet(bytes(packet)))]
    decoded = np.hstack([frame.to_ndarray()[0] for frame in frames]).astype(np.float32)
    return soxr.resample(decoded / FULL_SCALE, frames[0].sample_rate, RATE)


def _apply_opus(samples: Floats, rng: Generator) -> Floats:
    bit_rate, complexity = Settings.opus_bit_rate(rng), str(Settings.opus_complexity(rng))
    options = {"application": "voip", "compression_level": complexity}
    return _apply_ffmpeg_codec(samples, "libopus", bit_rate, **options)


def _apply_g723(samples: Floats, rng: Generator) -> Floats:
    return _apply_ffmpeg_codec(samples, "g723_1", 6300)


def _apply_wavelet_denoiser(samples: Floats, rng: Generator) -> Floats:
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(
            format="s16", sample_rate=RATE, layout="mono", time_base=Fraction(1, RATE)
        ),
        graph.add(
            "afwtdn", sigma=f"{min(compute_rms(samples) * Settings.wavelet_threshold(rng), 1):f}"
        ),
        graph.add("abuffersink"),
    ).configure()
    graph.push(_build_frame(samples))
    graph.push(None)
    parts: list[Floats] = []
    while sum(map(len, parts)) < len(samples):
        parts.append(graph.pull().to_ndarray()[0].astype(np.float32))
    return np.hstack(parts)


@cache
def _load_library(name: str) -> ctypes.CDLL:
    library, package = SYSTEM_LIBRARIES[name]
    path = find_library(library)
    require(path, f"{name} needs the library {library}, which Debian has in {package}")
    return ctypes.CDLL(path)


def _create_state(function: ctypes._NamedFuncPointer, *arguments: int) -> Pointer:
    function.restype = Pointer
    return Pointer(function(*arguments))


def _iterate_frame_pointers(pcm: np.ndarray, frame_length: int) -> Iterator[Pointer]:
    return map(Pointer, range(pcm.ctypes.data, pcm.ctypes.data + pcm.nbytes, 2 * frame_length))


def _apply_amr(samples: Floats, rng: Generator) -> Floats:
    amr, pcm, packet = _load_library("amr"), to_pcm(samples), ctypes.create_string_buffer(64)
    encoder = _create_state(amr.Encoder_Interface_init, Settings.discontinuous_transmission(rng))
    decoder, mode = _create_state(amr.Decoder_Interface_init), Settings.amr_mode(rng)
    for frame in _iterate_frame_pointers(pcm, 160):
        amr.Encoder_Interface_Encode(encoder, mode, frame, packet, 0)
        amr.Decoder_Interface_Decode(decoder, packet, frame, 0)
    amr.Encoder_Interface_exit(encoder)
    amr.Decoder_Interface_exit(decoder)
    return pcm / FULL_SCALE


def _apply_g729(samples: Floats, rng: Generator) -> Floats:
    g729, pcm, packet = _load_library("g729"), to_pcm(samples), ctypes.create_string_buffer(16)
    encoder = _create_state(g729.initBcg729EncoderChannel, 0)
    decoder, length = _create_state(g729.initBcg729DecoderChannel), ctypes.c_uint8()
    for frame in _iterate_frame_pointers(pcm, 80):
        g729.bcg729Encoder(encoder, frame, packet, ctypes.byref(length))
        g729.bcg729Decoder(decoder, packet, length, 0, 0, 0, frame)
    g729.closeBcg729EncoderChannel(encoder)
    g729.closeBcg729DecoderChannel(decoder)
    return pcm / FULL_SCALE


def _apply_speex_suppressor(samples: Floats, rng: Generator) -> Floats:
    speex, pcm = _load_library("speex"), to_pcm(samples)
    state = _create_state(speex.speex_preprocess_state_init, 160, RATE)
    depth = ctypes.c_int(-Settings.suppression_db(rng))
    speex.speex_preprocess_ctl(state, SPEEX_SET_NOISE_SUPPRESS, ctypes.byref(depth))
    for frame in _iterate_frame_pointers(pcm, 160):
        speex.speex_preprocess_run(state, frame)
    speex.speex_preprocess_state_destroy(state)
    return pcm / FULL_SCALE


CODECS: dict[str, tuple[Callable[[Floats, Generator], Floats], int]] = {  # and the delay in samples
    "opus": (_apply_opus, 52),
    "g723.1": (_apply_g723, 60),
    "amr": (_apply_amr, 40),
    "g729": (_apply_g729, 40),
    "wavelet": (_apply_wavelet_denoiser, 0),
    "speex": (_apply_speex_suppressor, 160),
}
