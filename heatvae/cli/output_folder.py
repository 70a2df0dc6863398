"""The folder that a run writes to."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from heatvae.errors import InputError
from heatvae.files import is_disk_full, remove_partial_files


@contextmanager
def output_folder(wanted: Path | None, command: str, wait: bool = False) -> Iterator[Path]:
    """The folder, held against other runs. One that this made and left empty is removed."""
    try:
        made = wanted is None or not wanted.exists()
        folder = wanted or _new_folder(command)
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        lock.acquire(blocking=wait)
    except Timeout:
        raise InputError(
            f"Another run is writing to {wanted}. Wait, or give another --out."
        ) from None
    except OSError as error:
        if is_disk_full(error):
            raise
        reason = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(
            f"{wanted or 'outputs'} cannot be the output folder ({reason}). Give another --out."
        ) from None
    try:
        remove_partial_files(folder)
        yield folder
    finally:
        with suppress(OSError):  # Windows removes it on release instead.
            (folder / ".lock").unlink()
        lock.release()
        if made and not any(folder.iterdir()):
            folder.rmdir()


def _new_folder(command: str) -> Path:
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    Path("outputs").mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        folder = Path("outputs", f"{stamp}_{command}" + f"-{attempt}" * (attempt > 1))
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
