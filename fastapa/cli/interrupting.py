"""Answering Ctrl-C within a second, whatever a command is doing."""

import atexit
import contextlib
import gc
import os
import signal
import socket
import threading
from collections.abc import Iterator

import click

_SECONDS_TO_WIND_UP = 0.8

atexit.register(gc.freeze)  # Collecting Numba's objects would delay each exit by a third of a second.


class _Interrupted(click.ClickException):
    exit_code = 128 + signal.SIGINT


@contextlib.contextmanager
def reporting_ctrl_c() -> Iterator[None]:
    """End as a shell expects after Ctrl-C, with the interruption's message: what was done, and where it is."""
    try:
        with _deadline() if threading.current_thread() is threading.main_thread() else contextlib.nullcontext():
            yield
    except KeyboardInterrupt as interruption:
        raise _Interrupted(str(interruption) or "interrupted") from None


@contextlib.contextmanager
def _deadline() -> Iterator[None]:
    """End the process if the block does not end soon after Ctrl-C. Outputs survive that, as they do a kill.

    The compiler hears no signal for seconds on end, and drops the exception if it is raised in one of its callbacks.
    """
    ended = threading.Event()

    def watch() -> None:
        while number := signals.recv(1):
            if number[0] == signal.SIGINT and not ended.wait(_SECONDS_TO_WIND_UP):
                click.echo("Error: interrupted", err=True)
                os._exit(_Interrupted.exit_code)

    signals, wakeup = socket.socketpair()
    with signals:
        watcher = threading.Thread(target=watch, name="fastapa-ctrl-c", daemon=True)
        watcher.start()
        wakeup.setblocking(False)
        before = signal.set_wakeup_fd(wakeup.fileno())
        try:
            yield
        finally:
            ended.set()
            signal.set_wakeup_fd(before)
            wakeup.close()
            watcher.join()
