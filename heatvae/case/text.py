"""A user's file as bytes, and those bytes as text."""

import unicodedata
from pathlib import Path

from charset_normalizer import from_bytes

from heatvae.errors import InputError

# In order of preference: the library's own ranking takes UTF-8 numbers with a typeset minus for
# Windows-1252.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path}: cannot be read ({reason}); check the path") from None
    if len(content) > most:
        raise InputError(f"{path}: is over the limit of {most >> 20} MB; use a smaller file")
    return content


def decode(content: bytes, path: Path) -> tuple[str, str]:
    """The text, less any byte order mark, and the name of its encoding."""
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=10)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError(f"{path}: is not text in a known encoding; save it as UTF-8")
    return str(match), match.encoding


def tidy_name(name: object) -> str:
    """One spelling for names that look alike: single spaces, and accents joined to letters."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def split_lines(text: str) -> list[str]:
    """As an editor counts them; `str.splitlines` also breaks at form feeds and the like."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
