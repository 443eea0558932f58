"""A first run: saying why it is slow, and sharing the compiling with a second core.

Numba compiles one function at a time in a process. The tracker needs the filter's loop last, so another process,
which runs this module, has put that in the cache by then. If it fails, the first compiles the loop as usual.
"""

import contextlib
import gc
import subprocess
import sys
from collections.abc import Iterator

from numba.core import event
from tqdm import tqdm

from fastapa.threads import thread_count
lazy from fastapa.filtering.filter import ParticleFilter
lazy from fastapa.video import dynamics


class _Misses(event.Listener):
    def __init__(self, stack: contextlib.ExitStack, threads: int) -> None:
        self._stack, self._threads, self._is_first = stack, threads, True
        self._depth = 0

    def on_start(self, _: event.Event) -> None:
        self._depth += 1
        gc.disable()  # The collector would take a tenth of the compiler's time.
        is_first, self._is_first = self._is_first, False
        if is_first and sys.stderr.isatty():
            tqdm.write("Compiling for this computer. Later runs skip this.", sys.stderr)
        if is_first and self._threads > 1:
            with contextlib.suppress(OSError):
                quiet = subprocess.DEVNULL
                command = [sys.executable, "-P", "-m", __name__]  # -P: import nothing from the user's folder.
                helper = self._stack.enter_context(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
                self._stack.callback(helper.kill)

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if not self._depth:
            gc.enable()


@contextlib.contextmanager
def easing_a_first_run(threads: int | None) -> Iterator[None]:
    """Does nothing unless the block needs a function that is not in the compile cache."""
    with (
        contextlib.ExitStack() as stack,
        event.install_listener("numba:compile", _Misses(stack, thread_count(threads))),
    ):
        stack.callback(gc.enable)
        yield


def compile_the_filter() -> None:
    one = ParticleFilter(dynamics.MOTION, dynamics.LIKELIHOOD, budget=256, seed=0, threads=1)
    one.add([0, 0, 0, 0], sd=[1, 1, 1, 1])
    one.step([[0, 0, 1]], control=[0, 0, 0, 0])


if __name__ == "__main__":
    compile_the_filter()
