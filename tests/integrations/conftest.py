"""Fixtures for the adapters. The network is blocked, because the frameworks include telemetry."""

import os
import re
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

from linesift.integrations import clock

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it once, as it loads
os.environ["OTEL_SDK_DISABLED"] = "true"


@pytest.fixture(autouse=True)
def network_guard(monkeypatch):
    """Fail the test on any connection attempt or DNS look-up."""
    attempts = []

    def reject_connection(*arguments, **options):
        attempts.append(arguments)
        raise OSError("network access is disabled in these tests")

    for name in [name for name in os.environ if name.startswith("LIVEKIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(socket, "getaddrinfo", reject_connection)
    for method in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, method, reject_connection)
    yield
    assert not attempts  # a framework may have suppressed the OSError


@pytest.fixture(autouse=True)
def system_clock(monkeypatch):
    """Freeze the adapters' clock, so that a slow machine causes no gaps. Tests advance it."""
    state = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(clock, "monotonic", lambda: state.seconds)
    return state


@pytest.fixture
def run_documented_handler():
    """Return a function that runs the block of docs/voice-bots.md that starts with `prefix`."""

    def run_block(prefix, **variables):
        page = (Path(__file__).parents[2] / "docs/voice-bots.md").read_text()
        (code,) = re.findall(rf"^```py\n({re.escape(prefix)}.*?)^```", page, re.M | re.S)
        exec(code, variables)

    return run_block
