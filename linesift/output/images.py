"""Validation shared by all plots: the image format and the `plot` extra."""

from pathlib import Path

from linesift_reference.errors import OptionError, require

from ..audio.reader import FilePath
from ..common.messages import import_extra

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


def check_image_path(path: FilePath) -> None:
    """Raise if Matplotlib is missing or `path` has an unsupported suffix, before any processing."""
    import_extra("matplotlib.figure", "plot", "--plot")
    require(
        Path(path).suffix.lower() in IMAGE_SUFFIXES,
        f"{path}: the plot path must end in one of {', '.join(IMAGE_SUFFIXES)}",
        OptionError,
    )
