"""The tones of telephone networks, fax machines, modems and voicemail."""

from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np
from numpy.random import Generator
from scipy import signal

from ..signals import RATE, Floats
from .levels import db_to_gain
from .settings import Settings

PROGRESS_HZ = ((350, 440), (440, 480), (480, 620), (400, 450), (400,), (425,), (440,), (450,))
CADENCES = (  # seconds on, off, on, ...
    (60, 0), (60, 0), (2, 4), (1, 4), (1.5, 3), (1.5, 3.5), (1, 2), (0.4, 0.2, 0.4, 2),
    (0.75, 0.75), (0.5, 0.5), (0.375, 0.375), (0.25, 0.25), (0.2, 0.2), (0.1, 0.1),
    (0.4, 0.35, 0.225, 0.525), (*(0.1, 0.1) * 6, 5, 0), (0.75, 0.05), (0.45, 0.05),
)  # fmt: skip
OFF_HOOK_HZ = (1400, 2060, 2450, 2600)
SIT_HZ = ((913.8, 950, 985.2), (1370.6, 1400, 1428.5), (1776.7, 1800))
DTMF_HZ = ((697, 770, 852, 941), (1209, 1336, 1477, 1633))
ANSWER_HZ, ANSWER_MODULATION_HZ, REVERSAL_SECONDS = 2100, 15, 0.45  # ITU-T V.8
FSK_HZ, FSK_BAUD = ((980, 1180), (1650, 1850)), 300  # V.21
PROBE_SPACING_HZ = 150  # V.34
CARRIER_HZ, QAM_BAUDS = 1800, (600, 1600, 2400)


class _ToneGenerator:
    """One source of tones, with its own tuning, twist, ramps and distortion."""

    def __init__(self, rng: Generator) -> None:
        self._rng = rng
        self._tuning = rng.normal(1, Settings.detuning(rng))
        self._ramp_seconds = Settings.tone_ramp_seconds(rng)
        self._gains = (1.0, db_to_gain(Settings.twist_db(rng)))
        self._overdrive = Settings.tone_overdrive(rng) if Settings.distorted_tone(rng) else 0

    def synthesise_burst(self, seconds: float, *frequencies_hz: float) -> Floats:
        """Silence if there are no frequencies."""
        time = _make_time_axis(seconds)
        wave = np.zeros_like(time)
        for hz, gain in zip(frequencies_hz, cycle(self._gains), strict=False):
            wave += gain * np.sin(2 * np.pi * hz * self._tuning * time)
        if self._overdrive and len(frequencies_hz) == 1:
            wave = np.tanh(self._overdrive * wave)
        return wave * np.minimum(np.minimum(time, time[::-1]) / self._ramp_seconds, 1)

    def _generate_cadence(self, *frequencies_hz: float) -> Iterator[Floats]:
        cadence = CADENCES[self._rng.integers(len(CADENCES))]
        for index, seconds in cycle(enumerate(cadence)):
            yield self.synthesise_burst(seconds, *(() if index % 2 else frequencies_hz))

    def generate_progress(self) -> Iterator[Floats]:
        return self._generate_cadence(*PROGRESS_HZ[self._rng.integers(len(PROGRESS_HZ))])

    def generate_modulated_tone(self) -> Iterator[Floats]:
        hz, depth = Settings.modulation_hz(self._rng), Settings.modulation_depth(self._rng)
        for burst in self._generate_cadence(Settings.carrier_hz(self._rng)):
            yield _modulate_amplitude(burst, hz, depth)

    def generate_off_hook(self) -> Iterator[Floats]:
        """North America's warning, or like frequencies, pulsed quickly."""
        rng = self._rng
        frequencies_hz = OFF_HOOK_HZ if rng.integers(2) else rng.uniform(800, 3000, 3)
        seconds = Settings.off_hook_seconds(rng)
        bursts = self.synthesise_burst(seconds, *frequencies_hz), self.synthesise_burst(seconds)
        return cycle(bursts)

    def generate_alternating_tone(self) -> Iterator[Floats]:
        """Two frequencies in turn, as in special congestion and warning tones."""
        rng = self._rng
        frequencies_hz = Settings.carrier_hz(rng), Settings.alternate_hz(rng), None
        return cycle(
            self.synthesise_burst(Settings.alternate_seconds(rng), *([hz] if hz else []))
            for hz in frequencies_hz[: rng.integers(2, 4)]
        )

    def generate_information_tone(self) -> Iterator[Floats]:
        rng = self._rng
        bursts = [self.synthesise_burst(Settings.sit_seconds(rng), rng.choice(hz)) for hz in SIT_HZ]
        return cycle([*bursts, self.synthesise_burst(Settings.sit_gap_seconds(rng))])

    def _synthesise_answer_tone(self) -> Floats:
        burst = self.synthesise_burst(Settings.answer_seconds(self._rng), ANSWER_HZ)
        if Settings.phase_reversals(self._rng):
            burst *= 1 - 2 * (_make_time_axis(len(burst) / RATE) // REVERSAL_SECONDS % 2)
        return burst

    def generate_fax(self) -> Iterator[Floats]:
        if Settings.fax_calling(self._rng):
            return cycle([self.synthesise_burst(0.5, 1100), self.synthesise_burst(3)])
        gap = self.synthesise_burst(Settings.answer_gap_seconds(self._rng))
        return cycle([self._synthesise_answer_tone(), gap])

    def generate_modem(self) -> Iterator[Floats]:
        """An answer tone, then the phases of a handshake in any order."""
        rng = self._rng
        if rng.integers(2):
            yield _modulate_amplitude(self._synthesise_answer_tone(), ANSWER_MODULATION_HZ, 0.2)
        synthesisers = (_synthesise_fsk, _synthesise_fsk, _synthesise_line_probe, _synthesise_qam)
        while True:
            time = _make_time_axis(Settings.handshake_phase_seconds(rng))
            yield synthesisers[rng.integers(len(synthesisers))](time, rng)

    def generate_dtmf(self) -> Iterator[Floats]:
        rng = self._rng
        on_seconds, off_seconds = Settings.dtmf_on_seconds(rng), Settings.dtmf_off_seconds(rng)
        is_manual = Settings.manual_dialling(rng)
        while True:
            on_factor, off_factor = (Settings.dtmf_jitter(rng) ** is_manual for _ in range(2))
            yield self.synthesise_burst(
                on_seconds * on_factor, *(float(rng.choice(hz)) for hz in DTMF_HZ)
            )
            yield self.synthesise_burst(off_seconds * off_factor)

    def synthesise_beep(self) -> Floats:
        resolution_hz = Settings.beep_resolution_hz(self._rng)
        hz = resolution_hz * round(Settings.beep_hz(self._rng) / resolution_hz)
        return self.synthesise_burst(Settings.beep_seconds(self._rng), hz)

    def generate_beeps(self) -> Iterator[Floats]:
        beeps_differ = Settings.beeps_differ(self._rng)
        while True:
            gap = self.synthesise_burst(Settings.beep_gap_seconds(self._rng))
            bursts = [self.synthesise_beep(), gap]
            yield from bursts if beeps_differ else cycle(bursts)


def _make_time_axis(seconds: float) -> Floats:
    return np.arange(round(seconds * RATE)) / RATE


def _modulate_amplitude(burst: Floats, hz: float, depth: float) -> Floats:
    return burst * (1 + depth * np.sin(2 * np.pi * hz * _make_time_axis(len(burst) / RATE)))


def _synthesise_fsk(time: Floats, rng: Generator) -> Floats:
    """One side or both send random bits, or repeat one short message."""
    wave = np.zeros_like(time)
    for channel_hz in rng.permutation(FSK_HZ)[: rng.integers(1, 3)]:
        bits = rng.integers(2, size=rng.choice([8, 40, 1000]))
        hz = channel_hz[bits[(time * FSK_BAUD).astype(int) % len(bits)]]
        wave += np.sin(2 * np.pi * np.cumsum(hz) / RATE)
    return wave


def _synthesise_line_probe(time: Floats, rng: Generator) -> Floats:
    hz = np.arange(PROBE_SPACING_HZ, 3800, PROBE_SPACING_HZ)[:, None]
    period = np.cos(2 * np.pi * hz * time[: RATE // 50] + np.pi * rng.integers(2, size=hz.shape))
    return np.resize(period.sum(axis=0), len(time)) / np.sqrt(len(hz))


def _synthesise_qam(time: Floats, rng: Generator) -> Floats:
    symbols = 1j ** rng.integers(4, size=int(len(time) / RATE * rng.choice(QAM_BAUDS)))
    return (signal.resample(symbols, len(time)) * np.exp(2j * np.pi * CARRIER_HZ * time)).real


def synthesise_beep(rng: Generator) -> Floats:
    return _ToneGenerator(rng).synthesise_beep().astype(np.float32)


def synthesise_tone(length: int, rng: Generator) -> Floats:
    """`length` samples of one of the kinds in `Settings.tone_kind`."""
    generate_bursts: Callable[[], Iterator[Floats]] = getattr(
        _ToneGenerator(rng), f"generate_{Settings.tone_kind(rng)}"
    )
    bursts, total_length = [], 0
    for burst in generate_bursts():
        bursts.append(burst)
        if (total_length := total_length + len(burst)) >= length:
            break
    return np.concatenate(bursts)[:length].astype(np.float32)
