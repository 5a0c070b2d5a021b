from pathlib import Path

import pytest

import linesift
from line_sounds import STOCK_NETS

KNOWN_FAULTS_PATH = Path(__file__).with_name("known_faults.txt")


@pytest.fixture(scope="session", params=STOCK_NETS)
def net(request):
    """Each stock net. The tests use the default, fixed-point engine."""
    return linesift.load_model(request.param)


def pytest_collection_modifyitems(items):
    """Mark the cases in known_faults.txt as expected failures.

    A listed case fails the run if it passes, or if it raises anything but AssertionError.
    """
    known_faults = set(KNOWN_FAULTS_PATH.read_text().splitlines())
    marker = pytest.mark.xfail(reason="known fault of this net", raises=AssertionError, strict=True)
    for item in items:
        if item.name in known_faults:
            item.add_marker(marker)
