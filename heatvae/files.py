"""Writes that leave either the old file or the whole new one."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path beside `path`; what is written there replaces it on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        if partial.exists():
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing_together(folder: Path, files: Mapping[str, str | bytes]) -> Iterator[None]:
    """Every file is on the disk before the block runs, so a full disk changes nothing. After the
    block they take their places, in order."""
    with ExitStack() as stack:
        partial = {name: stack.enter_context(replacing(folder / name)) for name in [*files][::-1]}
        for name, content in files.items():
            partial[name].write_bytes(_encoded(content))
        yield


def write_atomic(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(_encoded(content))


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def remove_partial_files(folder: Path) -> None:
    """What a killed run left. Only the folder's one writer may call this."""
    for file in folder.glob(".*.partial"):
        file.unlink(missing_ok=True)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
