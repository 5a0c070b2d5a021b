"""Degradations beyond the plain channel. Each keeps the length and the timing of its input."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from ..signals import FRAME_RATE, HOP, RATE, Floats
from .filters import apply_fir, draw_random_filter, draw_room_response
from .levels import compute_rms, db_to_gain
from .settings import Settings

MIN_PITCH_LAG, MAX_PITCH_LAG = 40, 120  # samples, as in G.711 Appendix I


def compute_hop_powers(samples: Floats) -> Floats:
    hops = samples.reshape(-1, HOP)
    return np.einsum("ij,ij->i", hops, hops) / HOP + 1e-20


def apply_hop_gains(samples: Floats, gains: Floats) -> Floats:
    """One gain a hop, each reached by a ramp from the previous one."""
    gains = gains.astype(np.float32)[:, None]
    gain_steps = np.diff(gains, axis=0, prepend=gains[:1])
    ramps = gains - gain_steps * np.linspace(1, 0, HOP, dtype=np.float32)
    return (samples.reshape(-1, HOP) * ramps).ravel()


def apply_equaliser(samples: Floats, rng: Generator) -> Floats:
    return apply_fir(samples, draw_random_filter(rng, Settings.equaliser_db(rng)))


def add_reverberation(samples: Floats, rng: Generator) -> Floats:
    """A speakerphone across a room, or a hall."""
    rt60_seconds, drr_db = Settings.hall_rt60_seconds(rng), Settings.hall_drr_db(rng)
    return apply_fir(samples, draw_room_response(rng, rt60_seconds, drr_db))


def add_echo(samples: Floats, rng: Generator) -> Floats:
    delay = int(Settings.echo_delay_seconds(rng) * RATE)
    delayed_samples = np.pad(samples, (delay, 0))[: len(samples)]
    return samples + delayed_samples * db_to_gain(-Settings.echo_attenuation_db(rng))


def apply_gain_control(samples: Floats, rng: Generator) -> Floats:
    """Anything from a slow automatic gain control to a broadcast compressor."""
    pole = np.exp(-1 / (FRAME_RATE * Settings.gain_time_constant(rng)))
    powers = compute_hop_powers(samples)
    powers /= powers.mean()
    smoothed_powers = signal.lfilter([1 - pole], [1, -pole], powers, zi=[pole])[0]
    envelope = np.maximum(smoothed_powers, powers / 4) + Settings.gain_floor(rng)
    return apply_hop_gains(samples, envelope ** -Settings.gain_exponent(rng))


def apply_overload(samples: Floats, rng: Generator) -> Floats:
    """Soft or hard clipping, or the wrap-around of an integer overflow."""
    kind = Settings.overload_kind(rng)
    if kind == "wrap":
        limit = np.abs(samples).max() * Settings.wrap_limit(rng) + 1e-12
        return (samples / limit + 1) % 2 - 1
    scaled_samples = samples / (compute_rms(samples) * Settings.overload_limit(rng))
    return np.tanh(scaled_samples) if kind == "soft" else scaled_samples.clip(-1, 1)


def apply_noise_gate(samples: Floats, rng: Generator) -> Floats:
    """A noise gate, or a codec that sends nothing in pauses."""
    powers = compute_hop_powers(samples)
    is_above_threshold = powers > powers.mean() * Settings.gate_threshold(rng)
    hold_hops = Settings.gate_hold_hops(rng)
    is_open = ndimage.maximum_filter1d(is_above_threshold, 2 * hold_hops + 1, origin=hold_hops - 1)
    return apply_hop_gains(samples, np.where(is_open, 1, Settings.gate_gain(rng)))


def apply_packet_loss(samples: Floats, rng: Generator) -> Floats:
    """Lost packets are zero-filled, replaced by the previous one, or concealed by repeating the
    last pitch period. Packets need not be aligned with hops."""
    packet_length, fill = Settings.packet_length(rng), Settings.packet_fill(rng)
    first_offset = packet_length + 2 * MAX_PITCH_LAG + Settings.packet_offset(rng)
    offsets = np.arange(first_offset, len(samples) - packet_length, packet_length)
    output = samples.copy()
    for offset in offsets[_draw_lost_packets(len(offsets), rng)]:
        history, packet = output[:offset], output[offset : offset + packet_length]
        if fill == "zeros":
            packet[:] = 0
        elif fill == "repeat":
            packet[:] = history[-packet_length:]
        else:
            period = history[-_estimate_pitch_lag(history) :]
            packet[:] = np.resize(period, packet_length) * np.linspace(1, 0.7, packet_length)
    return output


def _draw_lost_packets(packet_count: int, rng: Generator) -> np.ndarray:
    """A flag for each packet: losses are periodic, or random in bursts."""
    if Settings.periodic_loss(rng):
        return np.arange(packet_count) % Settings.loss_period(rng) == 0
    burst_length = Settings.loss_burst_length(rng)
    burst_starts = rng.random(packet_count) < Settings.loss_rate(rng) / burst_length
    return ndimage.maximum_filter1d(burst_starts, burst_length)


def _estimate_pitch_lag(history: Floats) -> int:
    correlations = np.correlate(history[-2 * MAX_PITCH_LAG :], history[-MAX_PITCH_LAG:])
    return MAX_PITCH_LAG - int(correlations[: MAX_PITCH_LAG - MIN_PITCH_LAG + 1].argmax())
