"""Options of the benchmarks, and the confinement of their process to so many cores."""

import os
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--data", type=Path, help="the folder of real data; rows that need it are skipped without it")
    parser.addoption("--cores", type=int, default=1, help="run the rows that are meant for this many cores")
    parser.addoption("--rows", default="", help="a regular expression for the rows to run, by area and name")


def pytest_configure(config: pytest.Config) -> None:
    # Before any library sizes its pool of threads.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-config.getoption("cores") :])
