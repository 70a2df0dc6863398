"""The folder that a run writes to."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from heatvae.errors import InputError


@contextmanager
def output_folder(wanted: Path | None, command: str) -> Iterator[Path]:
    """The folder, held against other runs. One that this made and left empty is removed."""
    folder = wanted or _new_folder(command)
    made = wanted is None or not folder.exists()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder} is a file. Give a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is writing to {folder}. Wait, or give another --out."
        ) from None
    try:
        yield folder
    finally:
        (folder / ".lock").unlink(missing_ok=True)
        lock.release()
        if made and not any(folder.iterdir()):
            folder.rmdir()


def _new_folder(command: str) -> Path:
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in itertools.count(1):
        folder = Path("outputs", f"{stamp}_{command}" + f"-{attempt}" * (attempt > 1))
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder
