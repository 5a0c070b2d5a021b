import pytest

from linesift_reference.clips import Clip, Span
from linesift_reference.signals import to_floats
from signals import load_demo_call


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def clips():
    """One clip per turn of the demo call, each in a separate group."""
    turns = [(0, 7.7, "speech"), (8, 15.7, "music"), (15.9, 24.7, "song"), (24.9, 30, "speech")]
    return [
        Clip(
            samples=to_floats(load_demo_call()[round(8000 * start) : round(8000 * end)]),
            spans=(Span(0, end - start, label),),
            group=f"from {start}",
        )
        for start, end, label in turns
    ]
