import subprocess
import sys

import pytest


@pytest.mark.parametrize("arguments", [["-m", "fastapa", "--help"], ["-c", "import fastapa"]])
def test_starting_imports_no_slow_library(arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "fastapa" in imported
    assert not imported & {"numpy", "numba", "av", "duckdb", "matplotlib"}
