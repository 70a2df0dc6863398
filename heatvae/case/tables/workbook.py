"""The sheets of an xlsx workbook as rows of text. Formulas give their last saved values."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

from heatvae.case.limits import MAX_TABLE_CELLS, MAX_TABLE_ROWS, MAX_UNPACKED_WORKBOOK_BYTES
from heatvae.errors import InputError

# The first bytes of a zip archive, and of the older binary format.
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sheets(content: bytes, path: Path) -> dict[str, list[list[str]]]:
    import openpyxl  # A fifth of a second, which most runs do not need.

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_WORKBOOK_BYTES:
                raise InputError(f"{path}: is too large once unpacked; save the sheet as CSV")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _rows(sheet, path) for sheet in visible}
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in zip, zlib, XML or openpyxl itself.
        raise InputError(f"{path}: is not a readable workbook; save it as xlsx or CSV") from error


def _text(value: object) -> str:
    text = "" if value is None else str(value).strip()
    # A stored 1.125 gets a fourth decimal, so that no reader can take it for 1,125.
    return text + "0" if isinstance(value, float) and text[-4:-3] == "." else text


def _rows(sheet: Any, path: Path) -> list[list[str]]:
    # Some writers record a wrong extent, which would silently cut rows off.
    sheet.reset_dimensions()
    rows, cells = [], 0
    for row in sheet.iter_rows(values_only=True):
        rows.append([_text(value) for value in row])
        cells += len(row)
        if len(rows) > MAX_TABLE_ROWS or cells > MAX_TABLE_CELLS:
            raise InputError(
                f"{path}: is over the limit of {MAX_TABLE_ROWS:,} rows or {MAX_TABLE_CELLS:,} "
                "cells; delete those that are not needed"
            )
    return rows
