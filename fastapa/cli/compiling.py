"""Telling the user why a first run is slow."""

import contextlib
import sys

from numba.core import event
from tqdm import tqdm


class _Announcer(event.Listener):
    def __init__(self) -> None:
        self._is_due = sys.stderr.isatty()

    def on_start(self, _: event.Event) -> None:
        if self._is_due:
            self._is_due = False
            tqdm.write("Compiling for this computer. Later runs skip this.", sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


def announcing_compiling() -> contextlib.AbstractContextManager:
    """Say so on a terminal, once, if anything in the block is not in the compile cache."""
    return event.install_listener("numba:compile", _Announcer())
