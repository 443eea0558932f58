"""A real Dask scheduler and workers on loopback."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
WITH_TESTS = os.environ | {"PYTHONPATH": str(ROOT)}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


@contextlib.contextmanager
def dask_cluster(folder, workers):
    """Yield the scheduler's address. The processes run in `folder`, and a killed worker stays dead."""
    note = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", note]
    commands = [["scheduler", "--port", "0"]] + [["worker", "--no-nanny", "--nthreads", "1"]] * workers
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *command, *common], cwd=folder, env=WITH_TESTS, stderr=subprocess.DEVNULL
        )
        for command in commands
    ]
    try:
        wait_for(lambda: note.exists() and note.read_text().strip().endswith("}"))
        yield json.loads(note.read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()
