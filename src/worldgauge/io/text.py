"""Opens a user's file, within a size limit, as bytes or as text.

Text must be Unicode: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Anything else is refused, because the
bytes of a file do not say whether it is Windows-1252, Mac Roman or GBK, and a wrong guess would change a prompt
unnoticed.
"""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from worldgauge.errors import UserError
from worldgauge.io import limits

CHUNK_CHARACTERS = 2**18
DOS_END_MARK = "\x1a"  # which `copy a+b` on Windows appends


def read_bytes(path: Path, limit_mb: int) -> bytes:
    with open_bytes(path, limit_mb) as file:
        return file.read()


def read_text(path: Path, limit_mb: int) -> str:
    with open_text(path, limit_mb) as file:
        return file.read().rstrip(DOS_END_MARK)


@contextmanager
def open_bytes(path: Path, limit_mb: int) -> Iterator[BinaryIO]:
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{path}: expected a file, found a folder or a device.")
        if path.stat().st_size > limit_mb * 2**20:
            raise UserError(f"{path}: larger than the limit of {limit_mb} MB for this kind of file.")
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


@contextmanager
def open_text(path: Path, limit_mb: int) -> Iterator[TextIO]:
    """Checks the whole file first, so that reading it cannot fail. Every kind of line break reads as a line feed."""
    with open_bytes(path, limit_mb) as binary:
        # This function serves any text: it tells the Unicode encodings apart by their first four bytes.
        file = io.TextIOWrapper(binary, encoding=json.detect_encoding(binary.read(4)))
        try:
            _require_text(file, path)
        except UnicodeError:
            raise _not_unicode(path, file.encoding) from None
        file.seek(0)
        yield file


def chunks(file: TextIO) -> Iterator[str]:
    """The text from its start, a little at a time, so that refusing a huge file takes little memory."""
    file.seek(0)
    while chunk := file.read(CHUNK_CHARACTERS):
        yield chunk


def _require_text(file: TextIO, path: Path) -> None:
    lines, is_blank = 0, True
    for chunk in chunks(file):
        if "\0" in chunk:
            raise UserError(f"{path}: holds NUL bytes, so it is binary or was only partly written.")
        lines += chunk.count("\n")
        limits.require_at_most(limits.LINES, lines, "lines, blank ones included", path)
        is_blank = is_blank and chunk.isspace()
    if is_blank:
        raise UserError(f"{path}: the file is empty.")


def _not_unicode(path: Path, encoding: str) -> UserError:
    with open(path, encoding=encoding, errors="replace") as file:
        line = next(number for number, text in enumerate(file, start=1) if "\ufffd" in text)
    return UserError(
        f"{path}, line {line}: not valid {encoding.removesuffix('-sig').upper()} text. The file is in another "
        'encoding, such as Windows-1252, or is cut short. Save it as UTF-8, which Excel calls "CSV UTF-8".'
    )
