"""Plots the confusion matrix, and per-class recall against the decision threshold."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from linesift_reference.model.model import Model
from linesift_reference.scoring.confusion import Confusion
from linesift_reference.scoring.curves import Curve, Curves
from linesift_reference.signals import Floats

from ..audio.reader import FilePath
from ..output.files import create_output_file
from ..output.images import check_image_path

PANEL_SIZE_INCHES = (4.4, 4.0)  # width, height


@contextmanager
def create_figure(path: FilePath, width: float, height: float) -> Iterator[Any]:
    """Yield a figure of `width` x `height` inches, and save it to `path` on exit."""
    check_image_path(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False}):  # a "$" in a class name is not mathtext
        figure = Figure((width, height), layout="constrained")
        yield figure
        with create_output_file(path) as temporary_path:
            figure.savefig(temporary_path, dpi=100)


def plot_report(path: FilePath, model: Model, confusion: Confusion, curves: Curves) -> None:
    curve_by_class = curves.compute_curves()
    column_count = 1 + bool(curve_by_class) + (len(curve_by_class) > 3)
    row_count = -(-(1 + len(curve_by_class)) // column_count)
    scale = max(1, len(confusion.labels) / 7)
    with create_figure(
        path, scale * PANEL_SIZE_INCHES[0] * column_count, scale * PANEL_SIZE_INCHES[1] * row_count
    ) as figure:
        draw_confusion(figure.add_subplot(row_count, column_count, 1), confusion)
        for panel_index, (negative_class, curve) in enumerate(curve_by_class.items(), 2):
            axes = figure.add_subplot(row_count, column_count, panel_index)
            if model.method == "psigma" and model.settings["order"][1:] == [curves.upper]:
                model_threshold = model.arrays["thresholds"][0]
                set_psigma_axis(axes, model_threshold)
                thresholds = model_threshold * np.exp(curves.thresholds)
            else:
                model_threshold, thresholds = 0, curves.thresholds
                axes.set(xlabel=f"score margin required for {curves.upper}, in nats")
            axes.axvline(model_threshold, color="0.5", linestyle=":", label="model threshold")
            draw_curve(axes, thresholds, curve, curves.upper, negative_class)


def draw_confusion(axes: Any, confusion: Confusion) -> None:
    fractions = confusion.counts / confusion.counts.sum(axis=1, keepdims=True)
    axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), fraction in np.ndenumerate(fractions):
        colour = "white" if fraction > 0.5 else "black"
        axes.text(column, row, f"{100 * fraction:.1f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(confusion.labels)), confusion.labels, rotation=30, ha="right")
    axes.set_yticks(range(len(confusion.expected_labels)), list(confusion.expected_labels))
    axes.set(title="% of each class's frames", xlabel="labelled as", ylabel="true class")


def draw_curve(
    axes: Any, thresholds: Floats, curve: Curve, positive_class: str, negative_class: str
) -> None:
    axes.plot(thresholds, 100 * curve.upper, label=positive_class)
    axes.plot(thresholds, 100 * curve.lower, label=negative_class)
    axes.plot(thresholds, 100 * curve.mean, "k--", label=f"mean, up to {curve.mean.max():.1%}")
    axes.set(
        title=f"{positive_class} against {negative_class}",
        ylabel="% classified correctly",
        ylim=(0, 101),
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False)


def set_psigma_axis(axes: Any, centre_threshold: float) -> None:
    axes.set(
        xscale="log",
        xlim=(centre_threshold / 60, centre_threshold * 60),
        xlabel="threshold on P-sigma",
    )
    axes.xaxis.set_major_formatter("{x:g}")
