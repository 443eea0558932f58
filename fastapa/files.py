"""Writing files without losing any."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which takes the place of `path` only if the block succeeds."""
    if Path(path).is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device, such as /dev/stdout.
        yield Path(path)
        return
    final = Path(path).resolve()
    if not final.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {final.parent}")
    draft = final.with_name(f".fastapa-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename) == str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)


def _identity(path: PathLike) -> object:
    """What two names of one file have in common, through links of either kind."""
    if Path(path).exists():
        status = Path(path).stat()
        return status.st_dev, status.st_ino
    return Path(path).resolve()


def refuse_overwriting(inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]) -> None:
    """Raise if an output is also an input or another output. None stands for a file that was not asked for."""
    taken = {_identity(path): f"the input {path}" for path in inputs if path is not None}
    for path in filter(None, outputs):
        if _identity(path) in taken:
            raise ValueError(f"the output {path} would overwrite {taken[_identity(path)]}; choose another name")
        taken[_identity(path)] = "another output"
