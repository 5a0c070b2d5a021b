"""Plots a recording: each channel's spectrogram, scores, outputs, segments and timeline."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from linesift_reference.errors import require
from linesift_reference.frames import Frames
from linesift_reference.model.labels import MUSIC, NOISE, SILENCE, SONG, SPEECH, TONE
from linesift_reference.model.model import Model
from linesift_reference.signals import FRAME, FRAME_RATE, RATE, Floats

from ..audio.reader import Audio
from ..common.messages import escape_unprintable
from ..pipeline.sink import SegmentCollector
from ..progress.timeline import ANNOUNCEMENT, HOLD, RING, TALK, Interval

MAX_COLUMNS = 3200  # beyond this, adjacent frames are averaged to bound memory use
MAX_CHANNELS = 8
DYNAMIC_RANGE_DB = 55.0
MIN_PEAK_DB = -10.0  # the minimum top of the colour scale, so that an idle line is drawn light
# The Okabe-Ito palette, which is colour-blind safe.
COLOURS = {
    SPEECH: "#0072b2",
    MUSIC: "#e69f00",
    SONG: "#cc79a7",
    TONE: "#009e73",
    NOISE: "#8c6d46",
    SILENCE: "#d0d0d0",
}
# In drawing order: an announcement may lie inside a hold.
TIMELINE_COLOURS = {RING: "#9fdcc9", HOLD: "#f0e442", TALK: "#56b4e9", ANNOUNCEMENT: "#d55e00"}
ROW_HEIGHTS = [4, 2.5, 1.6, 1, 1]  # of each channel's axes
_matplotlib_lock = Lock()  # Matplotlib is not thread-safe


class FrameAverager:
    """Averages per-frame rows into at most MAX_COLUMNS columns, by doubling the column width."""

    def __init__(self, feature_count: int) -> None:
        self._sums: Floats = np.zeros((MAX_COLUMNS, feature_count))
        self._frame_count, self._frames_per_column = 0, 1

    def push(self, rows: Floats) -> None:
        while self._frame_count + len(rows) > MAX_COLUMNS * self._frames_per_column:
            pair_sums = self._sums[0::2] + self._sums[1::2]
            self._sums = np.vstack([pair_sums, np.zeros_like(pair_sums)])
            self._frames_per_column *= 2
        column_indices = (self._frame_count + np.arange(len(rows))) // self._frames_per_column
        first_rows = np.flatnonzero(np.diff(column_indices, prepend=-1))
        self._sums[column_indices[first_rows]] += np.add.reduceat(rows, first_rows)
        self._frame_count += len(rows)

    def compute_means(self) -> tuple[Floats, Floats]:
        """Return the column edges in seconds, and the means as features x columns."""
        edges = np.append(
            np.arange(0, self._frame_count or 1, self._frames_per_column), self._frame_count or 1
        )
        return edges / FRAME_RATE, self._sums[: len(edges) - 1].T / np.diff(edges)


class Plot(SegmentCollector):
    """The spectrogram shows mel band powers, reconstructed from the engine's MFCCs."""

    needs_mfcc = needs_progress = True

    def __init__(self, path: Path, audio: Audio, model: Model) -> None:
        require(
            audio.channel_count <= MAX_CHANNELS,
            f"{audio.name}: --plot supports at most {MAX_CHANNELS} channels, "
            f"not {audio.channel_count}; use --mix",
        )
        super().__init__()
        self._path, self._title, self._model = path, Path(audio.name).name, model
        feature_count = model.frontend.bands + len(model.classes) + 2  # and two outputs
        self._averagers = [FrameAverager(feature_count) for _ in range(audio.channel_count)]
        self._timelines: list[list[Interval]] = []

    def on_frames(self, frames: Sequence[Frames]) -> None:
        for averager, channel_frames in zip(self._averagers, frames, strict=True):
            power = np.exp(channel_frames.mfcc @ self._model.frontend.dct)  # the DCT is orthonormal
            outputs = channel_frames.music_presence, channel_frames.voice
            averager.push(np.column_stack([power, channel_frames.scores, *outputs]))

    def on_timelines(self, timelines: list[list[Interval]]) -> None:
        self._timelines = timelines

    def finish(self, duration: float) -> None:
        with _matplotlib_lock:
            self._draw_figure(duration).savefig(self._path, dpi=110)

    def _draw_figure(self, duration: float) -> Any:
        from matplotlib import colormaps
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch

        channel_count = len(self._averagers)
        figure = Figure((11, 1 + 3.9 * channel_count), layout="constrained")
        fallback_colours = iter(colormaps["tab20"].colors[::2] + colormaps["tab20"].colors[1::2])  # type: ignore[attr-defined]
        colours = {
            name: COLOURS.get(name) or next(fallback_colours) for name in self._model.classes
        }
        axes = figure.subplots(
            len(ROW_HEIGHTS) * channel_count, sharex=True, height_ratios=ROW_HEIGHTS * channel_count
        )
        for channel, channel_axes in enumerate(axes.reshape(channel_count, -1)):
            self._draw_channel(channel_axes, channel, colours, duration)
            if channel_count > 1:
                channel_axes[0].set_title(f"channel {channel}", loc="right", fontsize="medium")
        axes[0].set_title(escape_unprintable(self._title), loc="left", parse_math=False)
        axes[-1].set(xlim=(0, duration), xlabel="seconds")
        names, legend_colours = zip(*colours.items(), *TIMELINE_COLOURS.items(), strict=True)
        patches = [Patch(color=colour) for colour in legend_colours]
        legend = figure.legend(
            patches,
            names,
            loc="outside lower center",
            ncols=10,
            frameon=False,
            columnspacing=1,
            handlelength=1.2,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        figure.align_ylabels()
        return figure

    def _draw_channel(
        self, axes: Any, channel: int, colours: dict[str, Any], duration: float
    ) -> None:
        spectrogram_axes, score_axes, output_axes, segment_axes, timeline_axes = axes
        edges, values = self._averagers[channel].compute_means()
        band_count = self._model.frontend.bands
        self._draw_spectrogram(spectrogram_axes, edges, values[:band_count])
        *scores, music_presence, voice = np.column_stack([values, values[:, -1]])[band_count:]
        score_axes.stackplot(edges, scores, colors=colours.values(), step="post", linewidth=0)
        score_axes.set(ylabel="live scores", ylim=(0, 1), yticks=(0, 1))
        output_axes.fill_between(
            edges, voice, color="0.25", step="post", linewidth=0, label="voice"
        )
        output_axes.step(
            edges, music_presence, where="post", color=COLOURS[MUSIC], label="music_presence"
        )
        output_axes.set(ylim=(0, 1.5), yticks=(0, 1))
        output_axes.legend(
            loc="upper left",
            ncols=2,
            frameon=False,
            borderpad=0,
            borderaxespad=0.1,
            fontsize="small",
        )
        segments = [segment[:3] for segment in self.segments if segment.channel == channel]
        _draw_spans(segment_axes, segments, colours, duration)
        segment_axes.set(ylabel="label")
        _draw_spans(timeline_axes, self._timelines[channel], TIMELINE_COLOURS, duration)
        timeline_axes.set(ylabel="call")

    def _draw_spectrogram(self, axes: Any, edges: Floats, power: Floats) -> None:
        power_db = 10 * np.log10(power + 1e-12)
        peak_db = max(np.percentile(power_db, 99.9), MIN_PEAK_DB)
        colour_scale = {"cmap": "Greys", "vmin": peak_db - DYNAMIC_RANGE_DB, "vmax": peak_db}
        extent = (0, edges[-1], 0.5, len(power) + 0.5)
        axes.imshow(power_db, origin="lower", aspect="auto", extent=extent, **colour_scale)
        # Band n peaks at edge n.
        band_edges_khz = self._model.frontend.mel_edges * RATE / FRAME / 1000
        ticks = [
            khz for khz in (0.3, 0.5, 1, 2, 3) if band_edges_khz[1] <= khz <= band_edges_khz[-2]
        ]
        axes.set_yticks(
            np.interp(ticks, band_edges_khz, range(len(band_edges_khz))), map(str, ticks)
        )
        axes.set(ylabel="kHz")


def _draw_spans(
    axes: Any, spans: Sequence[tuple[float, float, str]], colours: dict[str, Any], duration: float
) -> None:
    """Draw each span whose name is in `colours` as a bar, with the name if it fits."""
    for layer, (name, colour) in enumerate(colours.items()):
        bars = [(start, end - start) for start, end, span_name in spans if span_name == name]
        axes.broken_barh(bars, (0, 1), facecolor=colour, linewidth=0, zorder=layer)
        text_colour = "white" if name in (SPEECH, NOISE, ANNOUNCEMENT) else "black"
        style = {"ha": "center", "va": "center", "color": text_colour, "parse_math": False}
        for start, length in bars:
            if length > duration * len(name) / 100:
                axes.text(start + length / 2, 0.5, name, zorder=layer, **style)
    axes.set(ylim=(0, 1), yticks=())
