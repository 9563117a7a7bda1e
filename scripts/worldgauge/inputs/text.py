"""Bytes of a user's file to text, whichever way it was saved."""

import codecs
import logging
import re
from pathlib import Path

from worldgauge.errors import UserError

log = logging.getLogger(__name__)

# UTF-32 first: its little-endian mark starts with UTF-16's.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path, limit_mb: int) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{path}: expected a file, found a folder or a device.")
        if path.stat().st_size > limit_mb * 2**20:
            raise UserError(f"{path}: larger than the limit of {limit_mb} MB for this kind of file.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def read_text(path: Path, limit_mb: int) -> str:
    return decode(read_bytes(path, limit_mb), path)


def decode(data: bytes, path: Path) -> str:
    encoding = _unicode_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text = _windows_text(data, path, encoding, line=data.count(b"\n", 0, error.start) + 1)
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))
    if "\0" in text:
        raise UserError(f"{path}: holds NUL bytes, so it is binary or was only partly written.")
    if not text.strip():
        raise UserError(f"{path}: the file is empty.")
    return text


def _unicode_encoding(data: bytes) -> str:
    for mark, encoding in MARKS:
        if data.startswith(mark):
            return encoding
    if re.match(rb"(?:[^\0]\0){2}", data):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[^\0]){2}", data) else "utf-8"


def _windows_text(data: bytes, path: Path, tried: str, line: int) -> str:
    """Western text has scattered high bytes. Runs of them mean another script, whose code page would be a guess."""
    is_partly_utf8 = not data.decode("utf-8", "ignore").isascii()
    if tried == "utf-8" and not is_partly_utf8 and not re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", data):
        log.warning("%s is not UTF-8; reading it as Windows-1252", path)
        return data.decode("cp1252")
    raise UserError(f"{path}, line {line}: not valid {tried.upper()} text. Save the file as UTF-8.")
