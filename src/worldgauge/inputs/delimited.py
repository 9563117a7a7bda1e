"""Delimited text as rows of cells."""

import csv
from collections.abc import Iterator

from worldgauge.errors import UserError
from worldgauge.inputs import limits
from worldgauge.inputs.text import TextFile

SEPARATORS = ",;\t|"
END = "\0"  # an extra last line, which ends up inside a cell only if a quote was never closed


class DelimitedRows:
    """Each iteration reads the file afresh, and holds one row at a time."""

    def __init__(self, file: TextFile, separator: str) -> None:
        self._file, self._separator = file, separator

    def __iter__(self) -> Iterator[list[str]]:
        csv.field_size_limit(limits.TABLE_MB * 2**20)
        path, lines = self._file.path, _Lines(self._file)
        rows = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        previous, width = next(rows), 0
        is_split = False  # under a wrong separator, quotes mean nothing
        lines.row_characters = 0
        for number, cells in enumerate(rows, start=1):
            lines.row_characters = 0
            if lines.is_last_cut and cells == [END] and 0 < len(previous) < width:
                raise UserError(f"{path}, row {number}: the file ends in the middle of this row.")
            yield previous
            is_split = is_split or len(previous) > 1
            if cells and cells[-1].endswith("\n" + END) and is_split:
                raise UserError(
                    f"{path}, row {number + 1}: a quotation mark is never closed, or the file is cut short."
                )
            width, previous = len(previous), cells


class _Lines:
    """Feeds the CSV reader, and stops it before a row outgrows the limit. Quoted cells let a row span many lines."""

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self.row_characters = 0  # the reader's owner resets it after each row
        self.is_last_cut = False  # the last line has no line break

    def __iter__(self) -> Iterator[str]:
        unfinished = ""
        for piece in self._file.pieces():
            *lines, unfinished = (unfinished + piece).split("\n")
            for line in lines:
                self.row_characters += len(line) + 1
                if self.row_characters > limits.ROW_CHARACTERS:
                    raise self._too_long()
                yield line + "\n"
            if len(unfinished) > limits.ROW_CHARACTERS:
                raise self._too_long()
        if unfinished:
            self.is_last_cut = True
            yield unfinished + "\n"
        yield END

    def _too_long(self) -> UserError:
        return UserError(
            f"{self._file.path}: a row is longer than the limit of {limits.ROW_CHARACTERS:,} characters, "
            "or a quotation mark is never closed."
        )
