"""Turns of each class. Classes with a stock name gain mixtures and synthetic sounds."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.random import Generator

from ..model.labels import MUSIC, MUSICAL_LABELS, NOISE, SONG, SPEECH, TONE
from ..signals import FRAME_RATE, HOP, Floats, to_frames
from . import effects, instruments, noises, tones
from .filters import apply_fir, draw_room_response
from .levels import (
    NOMINAL_LEVEL,
    compute_matching_gains,
    compute_rms,
    db_to_gain,
    detect_active_hops,
    mix_at_snr,
    scale_to_level,
)
from .noise_events import synthesise_noise_event
from .sampler import Excerpt, Sampler
from .settings import Settings
from .turns import Turn, make_silence

UNACCOMPANIED_STYLE = "a cappella"  # songs of this style are given a backing
PARTIAL_MUSIC_LABEL = 0.4  # for a song whose instrumental bars are not labelled
# For so long, a tone or a noise cannot be told from the start of a word.
TONE_ONSET_HOPS, NOISE_ONSET_HOPS = to_frames(0.04), to_frames(0.08)
TALKER_EXCERPT_HOPS = to_frames(25.0)  # utterances are cut from so much of one talker
WORD_END_SEARCH_HOPS = to_frames(0.25)
UTTERANCE_MARGIN_HOPS = 8  # of its own pause, on each side of an utterance


class Sounds:
    def __init__(self, samplers: Mapping[str, Sampler]) -> None:
        self._samplers = samplers
        self.labels = list(samplers)
        self.musical_labels = [label for label in MUSICAL_LABELS if label in samplers]

    def draw_turn(self, label: str, hop_count: int, rng: Generator) -> Turn:
        builders = {
            SPEECH: self._draw_speech,
            MUSIC: self._draw_music,
            SONG: self._draw_song,
            TONE: self._draw_tone,
            NOISE: self._draw_noise,
        }
        if label in builders:
            return builders[label](hop_count, rng)
        return self._draw_recording(label, hop_count, rng)

    def draw_beep(self, rng: Generator) -> Turn:
        samples = tones.synthesise_beep(rng)
        return _build_tone_turn(np.pad(samples, (0, -len(samples) % HOP)))

    def generate_utterances(self, rng: Generator) -> Iterator[Turn]:
        """Endless words and phrases, many from each talker. Most start after a pause of their
        own, and each ends at a pause or at a minimum of the level."""
        while True:
            samples, active, _ = self._draw_excerpt(SPEECH, TALKER_EXCERPT_HOPS, rng)
            talker, powers = Turn(SPEECH, samples, active), effects.compute_hop_powers(samples)
            start = 0
            while active[start : -2 * WORD_END_SEARCH_HOPS].any():
                onset = start + int(active[start:].argmax())
                end = min(onset + to_frames(Settings.utterance_seconds(rng)), len(active) - 1)
                pause_offsets = np.flatnonzero(~active[end : end + 3 * WORD_END_SEARCH_HOPS])
                if len(pause_offsets):
                    end += int(pause_offsets[0]) + UTTERANCE_MARGIN_HOPS
                else:
                    end += int(powers[end:][:WORD_END_SEARCH_HOPS].argmin())
                utterance = talker.slice_hops(max(onset - UTTERANCE_MARGIN_HOPS, start), end)
                yield _fade_edges(utterance, rng)
                start = end
            yield make_silence(1 / FRAME_RATE)  # time must advance even if the talker is silent

    def draw_ambient_noise(self, hop_count: int, rng: Generator) -> Floats:
        kind = Settings.ambient_noise_kind(rng)
        if kind == "recorded" and NOISE in self._samplers:
            return self._draw_excerpt(NOISE, hop_count, rng).samples
        if kind == "babble" and SPEECH in self._samplers:
            return self._draw_babble(hop_count, rng)
        if kind == "event":
            return synthesise_noise_event(hop_count * HOP, rng)
        return noises.synthesise_stationary_noise(hop_count * HOP, rng)

    def draw_background_music(self, hop_count: int, rng: Generator) -> Turn:
        """Music or a song without rests, so that it is audible throughout."""
        label = Settings.background_music_label(rng)
        if label not in self._samplers:
            label = self.musical_labels[0]
        if label == SONG:
            turn = self._draw_singer(hop_count, rng)
        else:
            turn = self._draw_music(hop_count, rng)
        return _remove_pauses(turn, hop_count, margin_hop_count=to_frames(0.25))

    def _draw_excerpt(self, label: str, hop_count: int, rng: Generator) -> Excerpt:
        max_speed = Settings.max_speeds.get(label, Settings.default_max_speed)
        speed = max_speed ** rng.triangular(-1, 0, 1)
        return self._samplers[label].draw_excerpt(hop_count, rng, speed)

    def _draw_recording(self, label: str, hop_count: int, rng: Generator) -> Turn:
        samples, active, _ = self._draw_excerpt(label, hop_count, rng)
        return Turn(label, samples, active)

    def _should_use_recording(self, label: str, rng: Generator) -> bool:
        """A few recordings must not displace the synthetic sounds."""
        seconds = self._samplers[label].seconds
        factor = seconds / (seconds + Settings.recording_half_weight_seconds)
        return Settings.recorded_tone_or_noise(rng, factor)

    def _draw_babble(self, hop_count: int, rng: Generator) -> Floats:
        sampler, talker_count = self._samplers[SPEECH], Settings.babble_talker_count(rng)
        talkers = [sampler.draw_excerpt(hop_count, rng).samples for _ in range(talker_count)]
        return effects.add_reverberation(np.sum(talkers, axis=0), rng)

    def _draw_continuous_speech(self, hop_count: int, rng: Generator) -> Turn:
        turn = self._draw_recording(SPEECH, 2 * hop_count, rng)
        return _remove_pauses(turn, hop_count, margin_hop_count=3)

    def draw_clean_speech(self, hop_count: int, rng: Generator) -> Turn:
        if Settings.pauses_removed(rng):
            return self._draw_continuous_speech(hop_count, rng)
        return self._draw_recording(SPEECH, hop_count, rng)

    def _draw_speech(self, hop_count: int, rng: Generator) -> Turn:
        turn = self.draw_clean_speech(hop_count, rng)
        if Settings.second_talker(rng):
            second = self._draw_recording(SPEECH, hop_count, rng)
            gain = db_to_gain(-Settings.second_talker_attenuation_db(rng))
            turn = Turn(SPEECH, turn.samples + second.samples * gain, turn.active | second.active)
        if self.musical_labels and Settings.talk_over_music(rng):
            music = self.draw_background_music(hop_count, rng)
            gain = float(rng.choice(compute_matching_gains(turn.samples, music.samples)))
            gain *= db_to_gain(-Settings.talk_over_music_snr_db(rng))
            turn = turn._replace(samples=turn.samples + music.samples * gain)
            turn = turn._replace(background=music.label)
        return turn

    def _draw_music(self, hop_count: int, rng: Generator) -> Turn:
        length, kind = hop_count * HOP, Settings.music_kind(rng)
        turn = Turn(MUSIC, np.zeros(0), np.ones(hop_count, bool))
        if kind == "drums":
            samples = instruments.synthesise_drums(length, rng)
            return turn._replace(samples=samples, onset_hop_count=to_frames(0.6))
        if kind == "riff":
            samples = instruments.synthesise_riff(length, rng)
            if Settings.drums_under_riff(rng):
                samples = _add_drums(samples, rng)
            return turn._replace(samples=samples, onset_hop_count=NOISE_ONSET_HOPS)
        if kind == "melody":
            samples, first_note_length = instruments.synthesise_melody(length, rng)
            onset_hop_count = first_note_length // HOP + NOISE_ONSET_HOPS  # one note is a beep
            return turn._replace(
                samples=samples, onset_hop_count=onset_hop_count, is_synthetic=True
            )
        if kind == "rock":
            return turn._replace(samples=self._draw_rock(hop_count, rng))
        return self._draw_recording(MUSIC, hop_count, rng)

    def _draw_rock(self, hop_count: int, rng: Generator) -> Floats:
        """Dense and distorted: power chords, or any recording, overdriven and with drums."""
        if Settings.synthetic_guitar(rng):
            source = instruments.synthesise_power_chords(hop_count * HOP, rng)
        else:
            source = self._draw_excerpt(MUSIC, hop_count, rng).samples
        drums = instruments.synthesise_drums(len(source), rng)
        guitars = instruments.apply_guitar_amplifier(source, rng)
        return mix_at_snr(guitars, drums, Settings.guitar_to_drums_db(rng))

    def _draw_song(self, hop_count: int, rng: Generator) -> Turn:
        if MUSIC in self._samplers and SPEECH in self._samplers and Settings.rap(rng):
            return self._draw_rap(hop_count, rng)
        if Settings.humming(rng):
            samples = instruments.synthesise_humming(hop_count * HOP, rng)
            return Turn(SONG, samples, detect_active_hops(samples), partial_music_label=0.5)
        return self._draw_singer(hop_count, rng)

    def _draw_singer(self, hop_count: int, rng: Generator) -> Turn:
        samples, active, clip = self._draw_excerpt(SONG, hop_count, rng)
        is_unaccompanied = clip.style == UNACCOMPANIED_STYLE
        may_be_instrumental = len(clip.spans) == 1 and not is_unaccompanied
        turn = Turn(SONG, samples, active, NOISE, PARTIAL_MUSIC_LABEL * may_be_instrumental)
        add_backing = Settings.backed_singer if is_unaccompanied else Settings.extra_backing
        if not (MUSIC in self._samplers and add_backing(rng)):
            return turn
        if is_unaccompanied and Settings.studio_reverberation(rng):
            rt60_seconds, drr_db = Settings.studio_rt60_seconds(rng), Settings.studio_drr_db(rng)
            samples = apply_fir(samples, draw_room_response(rng, rt60_seconds, drr_db))
        snr_db = Settings.singer_snr_db if is_unaccompanied else Settings.extra_backing_snr_db
        backing = self._draw_backing(hop_count, rng, Settings.drums_under_singer(rng))
        return turn._replace(samples=mix_at_snr(samples, backing, snr_db(rng)), background=MUSIC)

    def _draw_rap(self, hop_count: int, rng: Generator) -> Turn:
        """Talk without pauses, over a beat that is at least as loud, however that is measured."""
        vocals = self._draw_continuous_speech(hop_count, rng)
        backing = self._draw_backing(hop_count, rng, has_drums=True)
        gain = max(compute_matching_gains(vocals.samples, backing))
        samples = vocals.samples + backing * (gain * db_to_gain(-Settings.rap_snr_db(rng)))
        return Turn(SONG, samples, vocals.active, background=MUSIC)

    def _draw_backing(self, hop_count: int, rng: Generator, has_drums: bool) -> Floats:
        if Settings.rock_backing(rng):
            return self._draw_rock(hop_count, rng)
        backing = self._draw_excerpt(MUSIC, hop_count, rng).samples
        return _add_drums(backing, rng) if has_drums else backing

    def _draw_tone(self, hop_count: int, rng: Generator) -> Turn:
        if self._should_use_recording(TONE, rng):
            samples = self._draw_excerpt(TONE, hop_count, rng).samples
            return Turn(TONE, samples, detect_active_hops(samples), onset_hop_count=TONE_ONSET_HOPS)
        return _build_tone_turn(tones.synthesise_tone(hop_count * HOP, rng))

    def _draw_noise(self, hop_count: int, rng: Generator) -> Turn:
        turn = Turn(NOISE, np.zeros(0), np.ones(hop_count, bool), onset_hop_count=NOISE_ONSET_HOPS)
        if SPEECH in self._samplers and Settings.babble_as_noise(rng):
            return turn._replace(samples=self._draw_babble(hop_count, rng))
        if self._should_use_recording(NOISE, rng):
            return turn._replace(samples=self._draw_excerpt(NOISE, hop_count, rng).samples)
        if Settings.noise_event(rng):
            return turn._replace(samples=synthesise_noise_event(hop_count * HOP, rng))
        samples = noises.synthesise_stationary_noise(hop_count * HOP, rng)
        return turn._replace(samples=samples, is_synthetic=True)


def _remove_pauses(turn: Turn, hop_count: int, margin_hop_count: int) -> Turn:
    """Keeps `margin_hop_count` hops of each pause, and repeats the rest to `hop_count` hops."""
    indices = np.flatnonzero(turn.active | np.roll(turn.active, margin_hop_count))
    samples = turn.samples.reshape(-1, HOP)[np.resize(indices, hop_count)].ravel()
    return turn._replace(
        samples=scale_to_level(samples, NOMINAL_LEVEL), active=np.full(hop_count, len(indices) > 0)
    )


def _fade_edges(utterance: Turn, rng: Generator) -> Turn:
    """Ramps the first and the last hop. Some utterances get hiss that starts and ends with them."""
    samples = utterance.samples
    if Settings.noisy_utterance(rng):
        gain = compute_rms(samples) * db_to_gain(-Settings.utterance_snr_db(rng))
        samples = samples + noises.synthesise_hiss(len(samples), rng) * gain
    gains = np.ones(utterance.hop_count)
    gains[-1] = 0
    samples = effects.apply_hop_gains(samples, gains)
    samples[:HOP] *= np.linspace(0, 1, HOP)
    return utterance._replace(samples=samples)


def _add_drums(music: Floats, rng: Generator) -> Floats:
    drums = instruments.synthesise_drums(len(music), rng)
    return mix_at_snr(music, drums, Settings.backing_to_drums_db(rng))


def _build_tone_turn(samples: Floats) -> Turn:
    active = np.count_nonzero(samples.reshape(-1, HOP), axis=1) > 0
    return Turn(TONE, samples, active, onset_hop_count=TONE_ONSET_HOPS, is_synthetic=True)
