import gc
import subprocess

import numba
import pytest

from fastapa.cli import compiling


@pytest.mark.parametrize(("threads", "misses", "helpers"), [(2, 2, 1), (2, 0, 0), (1, 1, 0)])
def test_one_helper_starts_at_the_first_miss_and_works(monkeypatch, threads, misses, helpers):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    with compiling.easing_a_first_run(threads):
        for _ in range(misses):
            numba.njit(lambda: 1)()
        assert [helper.wait() for helper in started] == [0] * helpers and gc.isenabled()
