"""Polling helper for tests that synchronise with another thread or process."""

import time

TIMEOUT_SECONDS = 60


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline, f"timed out after {TIMEOUT_SECONDS} s"
        time.sleep(0.005)
