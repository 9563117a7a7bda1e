"""Reads the files in an archive, or the pictures in a Parquet file. It writes nothing."""

import io
import posixpath
import tarfile
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from worldgauge.downloading.outcome import is_plain
from worldgauge.errors import UserError

ARCHIVES, PARQUET = (".zip", ".tar", ".tar.gz", ".tgz"), (".parquet",)
PACK_SUFFIXES = ARCHIVES + PARQUET
ROWS_AT_ONCE = 16

Members = Iterator[tuple[str, IO[bytes]]]


def require_reader(pack: str) -> None:
    """PyArrow is large, and few users would ever load it."""
    if pack.endswith(PARQUET) and not find_spec("pyarrow"):
        raise UserError(f"{pack} may hold what is lacking, and reading it takes PyArrow: `pip install pyarrow`.")


def members(pack: str, file: Path) -> Members:
    """Each is named as if the pack were a folder without a suffix, and can be read until the next is asked for."""
    suffix = next(suffix for suffix in PACK_SUFFIXES if pack.endswith(suffix))
    read = {".zip": _zipped, ".parquet": _embedded}.get(suffix, _tarred)
    for inner, content in read(file):
        if is_plain(inner):
            yield posixpath.normpath(f"{pack.removesuffix(suffix)}/{inner}"), content


def _zipped(file: Path) -> Members:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as content:
                    yield member.filename, content


def _tarred(file: Path) -> Members:
    with tarfile.open(file) as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content


def _embedded(file: Path) -> Members:
    """The `datasets` library stores a picture as a cell of `bytes` and `path`."""
    from pyarrow.parquet import ParquetFile

    with ParquetFile(file) as table:
        for row in (row for batch in table.iter_batches(ROWS_AT_ONCE) for row in batch.to_pylist()):
            for column, cell in row.items():
                if isinstance(cell, dict) and (suffix := _picture_suffix(cell.get("bytes") or b"")):
                    name = row.get("id") or row.get("task_id") or Path(cell.get("path") or "").stem
                    yield f"{column}/{row.get('category') or ''}/{name}{suffix}", io.BytesIO(cell["bytes"])


def _picture_suffix(content: bytes) -> str:
    """Empty if it is no picture."""
    starts = {".png": (b"\x89PNG", 0), ".jpg": (b"\xff\xd8\xff", 0), ".webp": (b"WEBP", 8)}
    return next((suffix for suffix, (mark, offset) in starts.items() if content.startswith(mark, offset)), "")
