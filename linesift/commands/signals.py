"""Handling of SIGINT, SIGTERM and SIGHUP during a command."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..audio.pipes import get_live_inputs

DEBOUNCE_SECONDS = 1.0  # `timeout` and shells can deliver one signal twice
STOP_SIGNALS = [
    signal_number
    for signal_number in signal.Signals
    if signal_number.name in ("SIGINT", "SIGTERM", "SIGHUP")
]


@contextmanager
def handle_stop_signals(*, end_live_audio: bool) -> Iterator[None]:
    """Raise SystemExit on a stop signal, so that temporary files and emulators are cleaned up.

    With `end_live_audio`, the first signal instead acts as end of file on live inputs, and the
    command writes its results. In both cases the exit status is 128 + the signal number.
    """
    inputs = get_live_inputs()
    received_signals: list[tuple[int, float]] = []  # signal number, monotonic time

    def handle_signal(signal_number: int, _: object) -> None:
        received_signals.append((signal_number, time.monotonic()))
        if (
            not (end_live_audio and inputs.started)
            or received_signals[-1][1] > received_signals[0][1] + DEBOUNCE_SECONDS
        ):
            sys.exit(128 + signal_number)
        inputs.end()

    # Only default handlers are replaced: an ignored signal, as under nohup, remains ignored.
    default_handlers = (signal.SIG_DFL, signal.default_int_handler)
    previous_handlers = {
        signal_number: signal.signal(signal_number, handle_signal)
        for signal_number in STOP_SIGNALS
        if signal.getsignal(signal_number) in default_handlers
    }
    try:
        yield
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
        inputs.reset()
    if received_signals:
        sys.stdout.flush()
        sys.exit(128 + received_signals[0][0])
