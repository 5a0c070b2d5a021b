"""The path from a sound to the received samples: room, handset, processing, codecs and network."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from ..signals import Floats
from . import effects
from .channel import Channel
from .codecs import apply_waveform_codec, transcode
from .settings import Settings


class TransmissionPath:
    """One call's path. Without a channel, the audio has been through a telephone already: it gets
    no room, handset or codec. With one, a share of the calls still bypass the handset and G.711."""

    def __init__(self, channel: Channel | None, codecs: Sequence[str], rng: Generator) -> None:
        self._is_simulated = channel is not None
        self.channel = channel if Settings.through_channel(rng) else None
        self._codecs, self._rng = codecs, rng

    def apply_acoustics(self, samples: Floats, degradation_scale: float) -> Floats:
        """`degradation_scale` multiplies the probabilities of the severe effects."""
        rng = self._rng
        if self._is_simulated and Settings.reverberation(rng, degradation_scale):
            samples = effects.add_reverberation(samples, rng)
        if self.channel:
            samples = self.channel.apply_acoustic_path(samples, rng)
        for apply_effect, is_enabled in (
            (effects.apply_equaliser, Settings.equaliser(rng)),
            (effects.add_echo, Settings.echo(rng)),
            (effects.apply_gain_control, Settings.gain_control(rng, degradation_scale)),
            (effects.apply_overload, Settings.overload(rng, degradation_scale)),
        ):
            if is_enabled:
                samples = apply_effect(samples, rng)
        return samples

    def apply_network(self, samples: Floats) -> Floats:
        rng = self._rng
        if self._is_simulated:
            has_codec = Settings.speech_codec(rng)
            if (Settings.suppressor_before_codec if has_codec else Settings.suppressor_alone)(rng):
                samples = self._apply_random_codec(samples, Settings.suppressor_weights)
            if has_codec:
                samples = self._apply_random_codec(samples, Settings.codec_weights)
            elif self.channel and Settings.gsm(rng):
                samples = apply_waveform_codec(samples, "GSM610")
        if self.channel:
            samples = apply_waveform_codec(samples, Settings.g711(rng))
        if Settings.packet_loss(rng):
            samples = effects.apply_packet_loss(samples, rng)
        if Settings.noise_gate(rng):
            samples = effects.apply_noise_gate(samples, rng)
        return apply_waveform_codec(samples, "PCM_16")

    def _apply_random_codec(self, samples: Floats, weights: Mapping[str, float]) -> Floats:
        names = [name for name in weights if name in self._codecs]
        if not names:
            return samples
        odds = np.array([weights[name] for name in names])
        name = names[self._rng.choice(len(names), p=odds / odds.sum())]
        return transcode(samples, name, self._rng)
