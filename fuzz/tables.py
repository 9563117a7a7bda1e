"""Fuzzes the reader of tables and records: python -m fuzz.tables CORPUS_DIR -max_total_time=600

Any libFuzzer flag passes through. Rows or a UserError are the only right outcomes; an input that gives anything else,
or takes too long or too much memory, is saved in the corpus folder's `finds/`.
"""

import csv
import io
import json
import logging
import sys
import zipfile
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path

import atheris
import openpyxl

with atheris.instrument_imports(include=["worldgauge"]):
    from worldgauge.errors import UserError
    from worldgauge.io import text
    from worldgauge.io.documents import nested_row, nested_rows, read_records
    from worldgauge.io.rows import Row

HEADER = ["id", "Re-Enter", "score", "ok", "parts"]
ROWS: list[list[object]] = [
    ["007", 'café, "with" milk', "0,5", "yes", '[{"id": 1}]'],
    [20, "two\nlines", -1.25e3, False, ""],
    ["Total", "'=1+1", "N/A", "x", None],
]
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
# Mutations of a packed workbook stop at its checksums. So an input may instead be one part of it, after a marker.
PARTS = {b"S!": "xl/worksheets/sheet1.xml", b"W!": "xl/workbook.xml", b"Y!": "xl/styles.xml"}
# The memory is that of the whole process, with libFuzzer's corpus.
FLAGS = ["-timeout=3", "-rss_limit_mb=500", "-max_len=16384", "-print_final_stats=1"]
CHUNK_CHARACTERS = 256  # so that small inputs cross the borders between chunks


def workbook() -> bytes:
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [["Title"], HEADER, *ROWS, [3, date(2020, 1, 1), 1e300, True, date(2020, 1, 1)]]:
        book.worksheets[0].append(row)
    book.save(saved)
    return saved.getvalue()


def seeds(book: zipfile.ZipFile) -> list[bytes]:
    nested: list[object] = [1, None, 2, True, [{"id": {}}]]
    records = [dict(zip(HEADER, row, strict=True)) for row in [*ROWS, nested]]
    dump = partial(json.dumps, ensure_ascii=False)
    texts = [dump(records), dump({"data": records}, indent=1), "\n".join(map(dump, records))]
    for separator in ",;\t|":
        table = io.StringIO()
        csv.writer(table, delimiter=separator).writerows([HEADER, *ROWS])
        texts.append(table.getvalue())
    parts = [marker + book.read(name) for marker, name in PARTS.items()]
    return [workbook(), *parts, *(each.encode(encoding) for each in texts for encoding in ENCODINGS)]


def with_part(book: zipfile.ZipFile, name: str, content: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for part in book.namelist():
            archive.writestr(part, content if part == name else book.read(part))
    return packed.getvalue()


def use(row: Row) -> None:
    number_in_range = partial(row.required_number, low=0, high=1)
    getters = (row.has, row.text, row.id, row.number, number_in_range, row.count, row.yes)
    for name in HEADER:
        for getter in (*getters, partial(nested_row, row), partial(nested_rows, row)):
            with suppress(UserError):
                getter(name)


def read(book: zipfile.ZipFile, path: Path, data: bytes) -> None:
    path.write_bytes(with_part(book, PARTS[data[:2]], data[2:]) if data[:2] in PARTS else data)
    try:
        rows = read_records(path, ["id", ("reenter", "text")])
    except UserError:
        return
    for row in rows[:5]:
        use(row)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    corpus, book = Path(sys.argv[1]), zipfile.ZipFile(io.BytesIO(workbook()))
    (corpus / "finds").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(book)):
        (corpus / f"seed-{number}").write_bytes(seed)
    logging.disable()
    text.CHUNK_CHARACTERS = CHUNK_CHARACTERS
    # libFuzzer ends the process without Python's clean-up, so the scratch file lies with the corpus.
    scratch = corpus / "finds" / ".input"
    flags = [*FLAGS, f"-artifact_prefix={corpus}/finds/", *sys.argv[1:]]  # the last of two flags holds
    atheris.Setup([sys.argv[0], *flags], partial(read, book, scratch))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
