"""The loop in which threads wait for a frame's duties and do them.

A frame has up to three rounds of duties, with a little work for one thread between them. Waking a thread from Python
takes as long as a look, so the helpers stay in this loop for the whole frame.
"""

from typing import NamedTuple

import numpy as np
from numba import int64 as i64

from fastapa.kernels import atomic
from fastapa.kernels.jit import lean_kernel
from fastapa.video.learning import adapt
from fastapa.video.looking import attend
from fastapa.video.state import Picture, Roster

WAIT, LOOK, LEARN, DISMISSED = range(4)
"""Orders. LEARN is a frame's last, and first takes any looks that are due."""
ORDER = LEADER = 0
"""`signals[ORDER]` is the order in force, and `signals[thread]` is 1 while that helper may be at work."""


class Tools(NamedTuple):
    channels: np.ndarray  #: CHANNEL
    taper: np.ndarray  #: float32 (AREA,), which fades the features toward a window's edge
    constants: np.ndarray
    signals: np.ndarray  #: int64 (threads,)


@lean_kernel
def signal(signals: np.ndarray, index: int, value: int) -> None:
    """Set a signal. A thread that reads it also sees all that was written before."""
    atomic.store(signals, index, value)


@lean_kernel
def serve(picture: Picture, roster: Roster, tools: Tools, thread: int, work: np.ndarray) -> int:
    """Carry out orders: the leader until the present one is done, and a helper until it has learnt or is dismissed.

    Returns at once with the index of a channel that was not finite, else with -1.
    """
    signals, settings, order = tools.signals, tools.constants[0], i64(WAIT)
    while order in (WAIT, LOOK):
        order = atomic.load(signals, ORDER)
        if thread != LEADER and order != WAIT:
            # The order is read again once the signal is set, or the leader might go on while this thread is at work.
            atomic.store(signals, thread, 1)
            order = atomic.load(signals, ORDER)
        if order in (LOOK, LEARN):
            faulty = attend(picture, roster, tools.channels, tools.taper, settings, work)
            if faulty >= 0:
                return faulty
            if order == LEARN:
                adapt(roster, picture.frame.shape[:2], picture.stride > 0, settings, work)
            atomic.replace(signals, ORDER, order, WAIT)
        if thread == LEADER:
            for helper in range(1, len(signals)):
                while atomic.load(signals, helper):
                    atomic.give_way()
            break
        atomic.store(signals, thread, 0)
        atomic.give_way()
    return -1
