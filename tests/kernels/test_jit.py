"""The compile cache, on a small copy of the package in other processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastapa
from fastapa.kernels.jit import kernel

OUTER = """
from fastapa.kernels.jit import kernel
from fastapa.kernels.callee import number
@kernel
def outer():
    return number()
"""
CALLEE = "from fastapa.kernels.jit import inner\n@inner\ndef number():\n    return {}\n"
REPORT = "from fastapa.kernels.outer import outer; print(outer(), 'cached' if outer.stats.cache_hits else 'compiled')"
SCRIPT = """
import sys
import numpy as np
from fastapa.kernels.jit import kernel
LEVEL = float(sys.argv[1])
def make(value):
    def of_a_closure():
        return value
    return kernel(of_a_closure)
@kernel
def of_a_global():
    return LEVEL
@kernel
def pure(x):
    return abs(np.sqrt(x))
print(of_a_global(), make(LEVEL)(), pure(4.0), bool(pure.stats.cache_hits))
"""
SHARED = """
import numpy as np
from numba import njit
from fastapa.kernels.jit import inner, kernel
@inner
def long(unused, values):  # Too long to inline, so that a kernel's own copy of it drops the first argument.
    return {}
def caller(values):
    return long(values, values[1:]) + long(values, values[2:])
print(kernel(caller)(np.ones(99)), njit(caller)(np.ones(99)))
""".format(" + ".join(f"values[{index}] ** values[0]" for index in range(90)))


@pytest.fixture
def package(tmp_path):
    kernels = tmp_path / "fastapa" / "kernels"
    kernels.mkdir(parents=True)
    for name in "jit.py", "linking.py":
        shutil.copy(Path(fastapa.__file__).with_name("kernels") / name, kernels)
    files = {"__init__": "", "../__init__": "", "outer": OUTER, "callee": CALLEE.format(1)}
    for name, text in files.items():
        (kernels / f"{name}.py").write_text(text)
    return kernels


def start(package, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | variables
    command = [sys.executable, "-B", *(arguments or ("-c", REPORT))]
    return subprocess.Popen(command, cwd=package.parents[1], env=environment, stdout=subprocess.PIPE, text=True)


def output(*arguments, **variables):
    return start(*arguments, **variables).communicate()[0].strip()


def test_two_processes_compile_at_once_and_an_upgrade_of_a_callee_is_noticed(package):
    assert [each.communicate()[0].split()[0] for each in [start(package), start(package)]] == ["1", "1"]
    assert output(package) == "1 cached"
    assert output(package, NUMBA_BOUNDSCHECK="1") == "1 compiled"
    (package / "callee.py").write_text(CALLEE.format(22))
    assert output(package) == "22 compiled"


def test_a_damaged_cache_is_made_again(package):
    assert output(package) == "1 compiled"
    for suffix in "nbc", "nbi":
        for file in package.glob(f"__pycache__/*.{suffix}"):
            file.write_bytes(file.read_bytes()[:40])
        assert [output(package), output(package)] == ["1 compiled", "1 cached"]


def test_with_nowhere_to_cache(package):
    blocked = package / "__pycache__"
    blocked.write_text("A file, where a folder would be made. It stops even the superuser.")
    assert output(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "1 compiled"


def test_with_no_room_for_the_cache(package):
    pytest.importorskip("resource")
    assert output(package, "-c", f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (9, 9)); {REPORT}") == "1 compiled"


def test_a_users_variables_are_never_taken_from_the_cache(package):
    (package.parents[1] / "script.py").write_text(SCRIPT)
    assert [output(package, "script.py", level) for level in "12"] == ["1.0 1.0 2.0 False", "2.0 2.0 2.0 True"]


def test_lambdas_on_one_line_keep_their_own_code():
    low, high = kernel(lambda x: np.floor(x)), kernel(lambda x: np.ceil(x))
    assert (low(1.5), high(1.5)) == (1, 2)


def test_a_users_function_does_not_call_a_kernels_own_copy_of_a_callee(package):
    assert output(package, "-c", SHARED) == "180.0 180.0"
