"""Classifies telephone audio as speech, music or song.

Public names are imported lazily, on first access, to keep `import linesift` fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from linesift_reference import __version__ as __version__

if TYPE_CHECKING:
    from linesift_reference.errors import LinesiftError
    from linesift_reference.frames import Event, Frames
    from linesift_reference.model.model import Model

    from .classification import Result, classify
    from .evaluation import evaluate
    from .extraction import Excerpt, extract
    from .firmware import generate
    from .pipeline.segments import Segment
    from .progress.events import Progress
    from .progress.monitor import CallMonitor
    from .stock import load_model
    from .stream import Stream
    from .training import train
else:
    _MODULE_BY_NAME = {
        "CallMonitor": ".progress.monitor",
        "Event": "linesift_reference.frames",
        "Excerpt": ".extraction",
        "Frames": "linesift_reference.frames",
        "LinesiftError": "linesift_reference.errors",
        "Model": "linesift_reference.model.model",
        "Progress": ".progress.events",
        "Result": ".classification",
        "Segment": ".pipeline.segments",
        "Stream": ".stream",
        "classify": ".classification",
        "evaluate": ".evaluation",
        "extract": ".extraction",
        "generate": ".firmware",
        "load_model": ".stock",
        "train": ".training",
    }

    def __getattr__(name: str) -> object:
        if name == "features":
            return import_module(".features", __name__)
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_MODULE_BY_NAME[name], __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "CallMonitor",
    "Event",
    "Excerpt",
    "Frames",
    "LinesiftError",
    "Model",
    "Progress",
    "Result",
    "Segment",
    "Stream",
    "classify",
    "evaluate",
    "extract",
    "generate",
    "load_model",
    "train",
]
