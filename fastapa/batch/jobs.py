"""One job: how it is tried, and the receipt that lets a later run skip it."""

import contextlib
import hashlib
import io
import pickle
import threading
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
lazy from importlib.metadata import version

from fastapa.files import replacing

RECEIPTS = ".fastapa-done"
"""The folder, beside the outputs, that records which are complete."""


@dataclass(frozen=True)
class Job:
    name: str
    """What messages call the job, such as its input's path."""
    call: Callable[..., Any]
    """The work: a module-level function, or a `functools.partial` of one. Its arguments are the job's settings.

    A job with outputs is called with `threads=`, which must not change them. Give paths as `Path`s: those are
    made absolute for a cluster.
    """
    inputs: Sequence[Path] = ()
    """The files and folders that it reads."""
    outputs: Sequence[Path] = ()
    """The files that it writes."""


@dataclass(frozen=True)
class Outcome:
    index: int
    """The job's place in the batch."""
    value: Any = None
    error: str | None = None
    """One line that says why the job failed."""
    details: str = ""
    """The traceback of a failure."""
    skipped: bool = False
    warnings: list[str] = field(default_factory=list)


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        return (Path, (str(value.absolute()),)) if isinstance(value, Path) else NotImplemented


def portable(value: Any) -> bytes:
    """Pickle with absolute paths, and with no trace of which equal parts happen to be one object."""
    packer = _Packer(buffer := io.BytesIO())
    packer.fast = True
    packer.dump(value)
    return buffer.getvalue()


def _state(path: Path) -> object:
    """What changes when a file does. For a folder, the same of each file in it."""
    if path.is_dir():
        return sorted((file.name, _state(file)) for file in path.iterdir() if file.is_file())
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _digest(*parts: object) -> str:
    return hashlib.sha256(portable(parts)).hexdigest()


def _request(job: Job) -> str:
    return _digest(version("fastapa"), job.call, [_state(path) if path.exists() else None for path in job.inputs])


def _receipt(job: Job) -> Path:
    return job.outputs[0].parent / RECEIPTS / job.outputs[0].name


def _proof(request: str, job: Job) -> bytes:
    return _digest(request, [_state(path) for path in job.outputs]).encode()


def is_complete(job: Job) -> bool:
    """Whether these inputs and settings gave the outputs that are there now."""
    with contextlib.suppress(OSError):
        return bool(job.outputs) and _receipt(job).read_bytes() == _proof(_request(job), job)
    return False


def attempt(index: int, job: Job, threads: int) -> Outcome:
    """Do a job. The worker itself writes the receipt, so that finished work outlives whoever asked for it."""
    try:
        if not job.outputs:
            return Outcome(index, job.call())
        request = _request(job)  # Before the work: an input that changes meanwhile must not count as done.
        value = job.call(threads=threads)
        _receipt(job).parent.mkdir(exist_ok=True)
        with replacing(_receipt(job)) as draft:
            draft.write_bytes(_proof(request, job))
        return Outcome(index, value)
    except Exception as error:
        plain = isinstance(error, ValueError | OSError) and str(error)
        message = " ".join((plain or f"{type(error).__name__}: {error}").splitlines())
        return Outcome(index, error=message, details=traceback.format_exc())


class _WarningRouter(threading.local):
    """Keeps each thread's warnings apart. A Dask worker does several jobs at once, which `catch_warnings` cannot."""

    caught: list[str] | None = None

    def __init__(self, otherwise: Callable[..., None]) -> None:
        self.otherwise = otherwise

    def __call__(self, message: Warning | str, *rest: Any, **named: Any) -> None:
        if self.caught is None:
            self.otherwise(message, *rest, **named)
        else:
            self.caught.append(str(message))


_INSTALLING = threading.Lock()


def attempt_elsewhere(index: int, packed: bytes, threads: int) -> Outcome:
    """Do a pickled job in a worker, and bring its warnings back."""
    with _INSTALLING:
        router: Any = warnings.showwarning
        if not isinstance(router, _WarningRouter):
            router = warnings.showwarning = _WarningRouter(router)
    caught: list[str] = []
    router.caught = caught
    try:
        outcome = attempt(index, pickle.loads(packed), threads)
    finally:
        router.caught = None
    outcome.warnings.extend(caught)
    return outcome
