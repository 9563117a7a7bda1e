"""Bytes of a user's file to text, whichever way it was saved."""

import codecs
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from worldgauge.errors import UserError
from worldgauge.io import limits

log = logging.getLogger(__name__)

PIECE_BYTES = 2**18
# UTF-32 first: its little-endian mark starts with UTF-16's.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextmanager
def opened(path: Path, limit_mb: int) -> Iterator[BinaryIO]:
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{path}: expected a file, found a folder or a device.")
        if path.stat().st_size > limit_mb * 2**20:
            raise UserError(f"{path}: larger than the limit of {limit_mb} MB for this kind of file.")
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def read_bytes(path: Path, limit_mb: int) -> bytes:
    with opened(path, limit_mb) as file:
        return file.read()


def read_text(path: Path, limit_mb: int) -> str:
    return TextFile(path, limit_mb).read()


class TextFile:
    """A file that is checked to be text. It is read piece by piece, so that refusing it takes little memory."""

    def __init__(self, path: Path, limit_mb: int) -> None:
        self.path, self._limit_mb = path, limit_mb
        self._encoding = _unicode_encoding(next(self._blocks(), b""))
        try:
            self._check()
        except _Undecodable as error:
            if self._encoding != "utf-8" or not self._is_western():
                cause = f"not valid {self._encoding.upper()} text. Save the file as UTF-8."
                raise UserError(f"{path}, line {error.line}: {cause}") from None
            log.warning("%s is not UTF-8; reading it as Windows-1252", path)
            self._encoding = "cp1252"
            self._check()

    def read(self) -> str:
        return "".join(self.pieces())

    def pieces(self) -> Iterator[str]:
        """The text, with a line feed for every kind of line break."""
        follows_return = False
        for piece in self._decoded():
            rest = piece.lstrip("\r").removeprefix("\n") if follows_return else piece
            follows_return = piece.endswith("\r")
            yield re.sub(r"\r+\n?", "\n", rest) if "\r" in rest else rest

    def _blocks(self) -> Iterator[bytes]:
        with opened(self.path, self._limit_mb) as file:
            while block := file.read(PIECE_BYTES):
                yield block

    def _decoded(self) -> Iterator[str]:
        """Without the byte order mark, and without the end mark of DOS."""
        decoder, blocks, line = codecs.getincrementaldecoder(self._encoding)(), self._blocks(), 1
        block, is_first = next(blocks, b""), True
        while block:
            following = next(blocks, b"")
            try:
                piece = decoder.decode(block, final=not following)
            except UnicodeDecodeError as error:
                raise _Undecodable(line + error.object.count(b"\n", 0, error.start)) from None
            piece = piece.lstrip("\ufeff") if is_first else piece
            yield piece if following else piece.rstrip("\x1a")
            block, is_first, line = following, False, line + piece.count("\n")

    def _check(self) -> None:
        feeds = returns = 0
        is_blank = True
        for piece in self._decoded():
            if "\0" in piece:
                raise UserError(f"{self.path}: holds NUL bytes, so it is binary or was only partly written.")
            feeds, returns = feeds + piece.count("\n"), returns + piece.count("\r")
            limits.require_at_most(limits.LINES, max(feeds, returns), "lines, blank ones included", self.path)
            is_blank = is_blank and not piece.strip()
        if is_blank:
            raise UserError(f"{self.path}: the file is empty.")

    def _is_western(self) -> bool:
        """Western text has scattered high bytes. Runs of them mean another script, whose code page would be a guess."""
        high_bytes_alike = bytes(min(byte, 0x80) for byte in range(256))
        end_of_previous = b""
        for block in self._blocks():
            data = end_of_previous + block
            is_partly_utf8 = not data.decode("utf-8", "ignore").isascii()
            has_undefined_byte = any(byte in data for byte in b"\x81\x8d\x8f\x90\x9d")
            if is_partly_utf8 or has_undefined_byte or b"\x80" * 4 in data.translate(high_bytes_alike):
                return False
            end_of_previous = block[-3:]
        return True


class _Undecodable(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def _unicode_encoding(start: bytes) -> str:
    for mark, encoding in MARKS:
        if start.startswith(mark):
            return encoding
    if re.match(rb"(?:[^\0]\0){2}", start):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[^\0]){2}", start) else "utf-8"
