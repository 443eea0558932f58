"""Outputs that grow over a long run, which may stop at any moment."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path


def _is_stream(path: Path) -> bool:
    return path.absolute().parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file())


def working_path(path: Path) -> Path:
    """Where to write an output until it is complete: in its place, unless an earlier result is there.

    Raises now what would otherwise go wrong at the end of the run.
    """
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if _is_stream(path):
        return path
    final = path.resolve() if path.is_symlink() else path
    if not final.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {final.parent}")
    if not os.access(final.parent, os.W_OK) or (final.exists() and not os.access(final, os.W_OK)):
        raise PermissionError(f"cannot write {path}: permission denied")
    return final.with_name(f"{final.stem}.partial{path.suffix}") if final.exists() and final.stat().st_size else path


def put_in_place(working: Path, path: Path) -> None:
    if working != path:
        if path.exists():
            shutil.copymode(path, working)
        working.replace(path.resolve())


class GrowingFile:
    """A text file that is written as it comes, and only ever ends after a whole piece."""

    def __init__(self, descriptor: int, path: Path) -> None:
        self._descriptor, self._path = descriptor, path
        self.size: int | None = None
        """The bytes in whole pieces. None before the first."""

    def add(self, piece: str) -> None:
        rest = data = piece.encode()
        with _naming(self._path):
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        self.size = (self.size or 0) + len(data)


@contextlib.contextmanager
def growing(path: Path) -> Iterator[GrowingFile]:
    is_stream = _is_stream(path)
    with path.open("ab" if is_stream else "wb", buffering=0) as raw:
        file = GrowingFile(raw.fileno(), path)
        try:
            yield file
        finally:
            if not is_stream:
                with _naming(path):
                    raw.truncate(file.size or 0)  # A full disk may have taken half of a piece.
                    os.fsync(raw.fileno())
                if file.size is None:
                    path.unlink()


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
