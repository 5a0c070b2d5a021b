"""Measures the CPU time of the framework adapters on a short and a long call, at 16 kHz.

pip install ".[pipecat,livekit]"
python benchmarks/adapter_cost.py [MODEL]
"""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from itertools import cycle, islice

import soundfile
import soxr
from loguru import logger
from public.formatting import format_table

from linesift.integrations.detector import DEFAULT_MODEL
from linesift.stock import DEMO_CALL

SAMPLE_RATE = 16000
PACKETS_PER_SECOND = 50
CALL_SECONDS = (30, 1200)

type Runner = Callable[[str, Iterable[bytes]], Awaitable[None]]

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime is imported
logger.disable("pipecat")


async def run_pipecat(model: str, packets: Iterable[bytes]) -> None:
    from linesift.integrations.pipecat import LinesiftVADAnalyzer

    analyser = LinesiftVADAnalyzer(model=model, sample_rate=SAMPLE_RATE)
    for packet in packets:
        await analyser.analyze_audio(packet)
    await analyser.cleanup()


async def run_livekit(model: str, packets: Iterable[bytes]) -> None:
    from livekit import rtc
    from livekit.agents.vad import VADEventType

    from linesift.integrations.livekit import VAD

    stream = VAD(model=model).stream()
    for packet in packets:
        stream.push_frame(rtc.AudioFrame(packet, SAMPLE_RATE, 1, len(packet) // 2))
        while (await anext(stream)).type != VADEventType.INFERENCE_DONE:
            pass
    await stream.aclose()


async def measure_cost(runner: Runner, model: str, packets: list[bytes], seconds: int) -> str:
    await runner(model, packets[:PACKETS_PER_SECOND])  # imports the framework
    start = time.process_time()
    await runner(model, islice(cycle(packets), seconds * PACKETS_PER_SECOND))
    return f"{1000 * (time.process_time() - start) / seconds:.1f}"


async def main(model: str = DEFAULT_MODEL) -> None:
    samples = soxr.resample(soundfile.read(DEMO_CALL, dtype="int16")[0], 8000, SAMPLE_RATE)
    length = SAMPLE_RATE // PACKETS_PER_SECOND
    packets = [samples[i : i + length].tobytes() for i in range(0, len(samples) - length, length)]
    columns = {
        name: {
            f"Call of {seconds} s": await measure_cost(runner, model, packets, seconds)
            for seconds in CALL_SECONDS
        }
        for name, runner in {"Pipecat": run_pipecat, "LiveKit": run_livekit}.items()
    }
    print(format_table("CPU ms a second of audio", columns))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
