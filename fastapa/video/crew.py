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
from fastapa.video.learning import adapt
from fastapa.video.looking import attend
from fastapa.video.settings import Settings
from fastapa.video.state import CHANNEL, MOST_CELL, Picture, Roster
from fastapa.video.work import new_work

CHANNELS = ("gradients", "intensity", "red-green", "blue-yellow")
MOST_BANDS = 256
Job = Callable[[], Any]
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
        self._plugins, self._threads, self._settings = _resolved(channels), threads, settings.record()
        self._handles = [Handle(plugin.function, EXTRACT) for plugin in self._plugins]
        rows = [
            (*handle.key, plugin.parameters.ctypes.data, plugin.parameters.size, len(plugin.bands), plugin.cell)
            for handle, plugin in zip(self._handles, self._plugins, strict=True)
        ]
        self._channels = np.array(rows, CHANNEL)
        self.bands = int(self._channels["bands"].sum())
        memoryless = {resolve(Channel, name).function for name in CHANNELS}
        self.needs_previous = any(plugin.function not in memoryless for plugin in self._plugins)
        """Whether a channel may read the frame before."""
        edge = np.minimum((SIDE / 2 - abs(np.arange(SIDE) - (SIDE - 1) / 2)) / (SIDE / 2 * settings.taper), 1)
        self._taper = np.outer(*[np.sin(edge * np.pi / 2) ** 2] * 2).astype(np.float32).ravel()
        self.work = [new_work(self.bands)]

    def run(self, picture: Picture, roster: Roster, *, learn: bool = False, beside: Sequence[Job] = ()) -> list[Any]:
        """Take the looks that are due, and then with `learn` adapt to them. Return the results of the jobs `beside`."""

        def serve(work: np.ndarray) -> None:
            if (bad := attend(picture, roster, self._channels, self._taper, self._settings, work)) >= 0:
                raise ValueError(f"the channel {name_of(self._plugins[bad].function)} wrote NaN or infinite values")
            if learn:
                adapt(roster, picture.frame.shape[:2], picture.stride > 0, self._settings, work)

        threads = min(self._threads, -(-int(np.count_nonzero(roster.duties)) // _DUTIES_FOR_A_THREAD))
        self.work += [new_work(self.bands) for _ in range(threads - len(self.work))]
        jobs: list[Job] = [*beside, *(functools.partial(serve, work) for work in self.work[:threads])]
        return spread(lambda job: job(), jobs, max(threads, 1))[: len(beside)]
