"""The threads that take the looks and learn from them, each with its own scratch memory."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastapa.kernels.fourier import SIDE
from fastapa.plugin import Channel
from fastapa.plugin.calling import EXTRACT, Handle, name_of
from fastapa.plugin.registry import resolve
from fastapa.threads import spread
from fastapa.video.serving import DISMISSED, LEADER, ORDER, WAIT, Tools, serve, signal
from fastapa.video.settings import Settings
from fastapa.video.state import CHANNEL, MOST_CELL, Picture, Roster
from fastapa.video.work import new_work

CHANNELS = ("gradients", "intensity", "red-green", "blue-yellow")
MOST_BANDS = 256
_DUTIES_FOR_A_THREAD = 2  # Waking a thread takes about as long as a look.


def _resolved(channels: Sequence[Channel | str] | Channel | str) -> list[Channel]:
    listed = [channels] if isinstance(channels, str | Channel) else channels
    plugins = [resolve(Channel, each) for choice in listed for each in (CHANNELS if choice == "default" else [choice])]
    if not 0 < (bands := sum(len(plugin.bands) for plugin in plugins)) <= MOST_BANDS:
        raise ValueError(f"the tracker needs channels with 1 to {MOST_BANDS} bands in all; these have {bands}")
    if (cell := max(plugin.cell for plugin in plugins)) > MOST_CELL:
        raise ValueError(f"the tracker takes channels with cells of at most {MOST_CELL} pixels; one has {cell}")
    return plugins


class Crew:
    """Holds the channels, and sets up to `threads` threads to the roster's duties."""

    def __init__(self, channels: Sequence[Channel | str] | Channel | str, threads: int, settings: Settings) -> None:
        self._plugins, self._signals = _resolved(channels), np.zeros(threads, np.int64)
        self._handles = [Handle(plugin.function, EXTRACT) for plugin in self._plugins]
        rows = [
            (*handle.key, plugin.parameters.ctypes.data, plugin.parameters.size, len(plugin.bands), plugin.cell)
            for handle, plugin in zip(self._handles, self._plugins, strict=True)
        ]
        self.bands = sum(len(plugin.bands) for plugin in self._plugins)
        memoryless = {resolve(Channel, name).function for name in CHANNELS}
        self.needs_previous = any(plugin.function not in memoryless for plugin in self._plugins)
        """Whether a channel may read the frame before."""
        edge = np.minimum((SIDE / 2 - abs(np.arange(SIDE) - (SIDE - 1) / 2)) / (SIDE / 2 * settings.taper), 1)
        taper = np.outer(*[np.sin(edge * np.pi / 2) ** 2] * 2).astype(np.float32).ravel()
        self._tools = Tools(np.array(rows, CHANNEL), taper, settings.constants(), self._signals)
        self._failure: BaseException | None = None
        self.work = [new_work(self.bands)]

    def lead[Result](self, picture: Picture, roster: Roster, duties: int, job: Callable[[], Result]) -> Result:
        """Do a `job` that calls `run`, with as many helpers standing by as so many `duties` can occupy."""
        self._frame, self._failure = (picture, roster, self._tools), None
        self._signals[ORDER] = WAIT
        threads = max(min(len(self._signals), -(-duties // _DUTIES_FOR_A_THREAD)), 1)
        while len(self.work) < threads:
            self.work.append(new_work(self.bands))
        try:
            return job() if threads == 1 else spread(functools.partial(self._play, job), range(threads), threads)[0]
        finally:
            del self._frame  # The user's frame is not ours to keep.

    def _play(self, job: Callable[[], Any], thread: int) -> Any:
        try:
            return job() if thread == LEADER else self._serve(thread)
        except BaseException as failure:
            self._failure = failure
            raise
        finally:
            signal(self._signals, thread, DISMISSED if thread == LEADER else 0)

    def _serve(self, thread: int) -> None:
        if (faulty := serve(*self._frame, thread, self.work[thread])) >= 0:
            raise ValueError(f"the channel {name_of(self._plugins[faulty].function)} wrote NaN or infinite values")

    def start(self, order: int) -> None:
        """Set the helpers to the roster's duties."""
        signal(self._signals, ORDER, order)

    def finish(self) -> None:
        """Join in, and return when every duty is done."""
        self._serve(LEADER)
        if self._failure:
            raise self._failure

    def run(self, order: int) -> None:
        self.start(order)
        self.finish()
