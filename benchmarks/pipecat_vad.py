"""Compares the Pipecat adapter with Pipecat's own Silero analyser, both with default settings.

pip install ".[pipecat]"
python benchmarks/pipecat_vad.py CORPUS [--model MODEL|silero]... [--rate HZ]
"""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr
from loguru import logger
from numpy.typing import NDArray
from public.formatting import format_milliseconds, format_table
from scores.corpus import Corpus

from linesift.integrations.detector import DEFAULT_MODEL
from linesift_reference.clips import Clip
from linesift_reference.model.labels import MUSICAL_LABELS, SPEECH
from linesift_reference.signals import RATE, to_floats, to_pcm

PACKET_SECONDS = 0.02
TOLERANCE_SECONDS = 0.5  # a detection this long after an utterance's end still counts
MIN_PAUSE_SECONDS = 1.5  # minimum pause before a timed start or after a timed stop

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime is imported
logger.disable("pipecat")


class AnalyserRunner:
    """Runs one analyser on clips, each as a new call, and times its `voice_confidence`."""

    def __init__(self, model: str, sample_rate: int) -> None:
        self._model, self._sample_rate = model, sample_rate
        self.cpu_seconds = self.audio_seconds = 0.0

    def detect_speech(self, clip: Clip) -> NDArray[np.bool_]:
        """Return, per packet, whether Pipecat's VAD state is SPEAKING or STOPPING."""
        from pipecat.audio.vad.silero import SileroVADAnalyzer
        from pipecat.audio.vad.vad_analyzer import VADState

        from linesift.integrations.pipecat import LinesiftVADAnalyzer

        model = self._model
        analyser = SileroVADAnalyzer() if model == "silero" else LinesiftVADAnalyzer(model=model)
        analyser.set_sample_rate(self._sample_rate)
        voice_confidence = analyser.voice_confidence

        def time_voice_confidence(buffer: bytes) -> float:
            start = time.thread_time()
            confidence = voice_confidence(buffer)
            self.cpu_seconds += time.thread_time() - start
            return confidence

        analyser.voice_confidence = time_voice_confidence
        data = to_pcm(soxr.resample(to_floats(clip.samples), RATE, self._sample_rate)).tobytes()
        packet_bytes = 2 * round(PACKET_SECONDS * self._sample_rate)
        self.audio_seconds += len(clip.samples) / RATE
        # Equivalent to analyze_audio, without dispatching to a worker thread.
        states = [
            analyser._run_analyzer(data[offset : offset + packet_bytes])
            for offset in range(0, len(data), packet_bytes)
        ]
        return np.isin(
            [state.value for state in states], [VADState.SPEAKING.value, VADState.STOPPING.value]
        )


def count_false_starts(runner: AnalyserRunner, clips: list[Clip]) -> Iterator[tuple[str, str]]:
    for label in MUSICAL_LABELS:
        tracks = [runner.detect_speech(clip) for clip in clips if clip.spans[0].label == label]
        start_count = sum(np.count_nonzero(np.diff(track, prepend=0) > 0) for track in tracks)
        hours = sum(map(len, tracks)) * PACKET_SECONDS / 3600
        yield f"False starts an hour, {label}", f"{start_count / hours:.0f} ({start_count} in all)"


def score_utterances(runner: AnalyserRunner, clips: list[Clip]) -> Iterator[tuple[str, str]]:
    utterance_count, missed_count, start_delays, stop_delays = 0, 0, [], []
    for clip in clips:
        speech_times = (np.flatnonzero(runner.detect_speech(clip)) + 1) * PACKET_SECONDS
        spans = [(start, end) for start, end, label in clip.spans if label == SPEECH]
        padded_spans = [(0.0, 0.0), *spans, (len(clip.samples) / RATE, 0.0)]
        for (_, previous_end), (start, end), (next_start, _) in zip(
            padded_spans, spans, padded_spans[2:], strict=False
        ):
            detection_times = speech_times[
                (speech_times > start) & (speech_times <= end + TOLERANCE_SECONDS)
            ]
            utterance_count += 1
            missed_count += not len(detection_times)
            if len(detection_times) and start - previous_end >= MIN_PAUSE_SECONDS:
                start_delays.append(detection_times[0] - start)
            if len(detection_times) and next_start - end >= MIN_PAUSE_SECONDS:
                stop_delays.append(
                    speech_times[speech_times <= next_start][-1] + PACKET_SECONDS - end
                )
    yield "Missed utterances, `legs`", f"{missed_count} of {utterance_count}"
    yield "Delay of a start, median", format_milliseconds(float(np.median(start_delays)))
    yield "Delay of a stop, median", format_milliseconds(float(np.median(stop_delays)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="see docs/benchmark-data.md")
    parser.add_argument(
        "-m", "--model", action="append", help=f"default: silero and {DEFAULT_MODEL}"
    )
    parser.add_argument("--rate", type=int, choices=(8000, 16000), default=16000)
    args = parser.parse_args()
    corpus, columns = Corpus(args.corpus, models=(), harper=None), {}
    for model in args.model or ["silero", DEFAULT_MODEL]:
        runner = AnalyserRunner(model, args.rate)
        rows = [
            *count_false_starts(runner, corpus.get_clips("hold")),
            *score_utterances(runner, corpus.get_clips("legs")),
        ]
        cpu_ms_per_second = 1000 * runner.cpu_seconds / runner.audio_seconds
        columns[model] = dict(rows) | {"CPU ms a second of audio": f"{cpu_ms_per_second:.2f}"}
    print(format_table(f"Pipecat at {args.rate // 1000} kHz", columns))


if __name__ == "__main__":
    main()
