"""A file past a limit is refused by name, before it is built in memory. One within the limit is read."""

import io
import json
import tracemalloc
import zipfile

import openpyxl
import pytest

from worldgauge.errors import UserError
from worldgauge.io import limits, text
from worldgauge.io.config_files import read_config, require_small
from worldgauge.io.documents import read_records
from worldgauge.io.rows import Row, plain_id

HEADER = b"id,x\n1,2\n"


def workbook(rows):
    """It claims to fill the whole sheet."""
    blank, packed = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(blank)
    sheet = (
        b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><dimension ref="A1:XFD1048576"/>'
        b'<sheetData><row><c t="inlineStr"><is><t>id</t></is></c></row>%s</sheetData></worksheet>' % rows
    )
    with zipfile.ZipFile(blank) as parts, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in parts.namelist():
            archive.writestr(name, sheet if name.endswith("sheet1.xml") else parts.read(name))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "start", "repeated", "limit"),
    [
        ("t.csv", HEADER, b"\n", "1,100,000 lines"),
        ("t.csv", HEADER + "😀".encode(), b",", "1,000,000 characters"),
        ("t.csv", HEADER + b'1,"', b"a" * 99 + b"\n", "1,000,000 characters"),
        ("t.csv", HEADER, b"," * 999 + b"\n", "5,000,000 cells"),
        ("t.csv", b"id" + b",x" * 999 + b"\n", b"1" * 99 + b"\n", "5,000,000 cells"),
        ("t.jsonl", b'{"id": 1}', b"\r\n", "1,100,000 lines"),
        ("t.json", b"[", b"0,", "1,500,000 values"),
    ],
    ids=range(7),
)
def test_a_huge_file_is_refused_in_less_memory_than_it_has_bytes(tmp_path, name, start, repeated, limit):
    size = 20 * 2**20
    (tmp_path / name).write_bytes(start + repeated * (size // len(repeated)))
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=f"{name}.*the limit of {limit}"):
            read_records(tmp_path / name, ["id"])
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "with_rows"),
    [
        ("t.csv", lambda rows: b"id\n" + b"1\n\n" * rows),
        ("t.jsonl", lambda rows: b'{"id": 1}\n\n' * rows),
        ("t.json", lambda rows: json.dumps([{"id": 1}] * rows).encode()),
        ("t.xlsx", lambda rows: workbook(b"<row><c><v>1</v></c></row>" * rows)),
    ],
)
def test_every_format_has_the_same_limit_of_rows(tmp_path, monkeypatch, name, with_rows):
    monkeypatch.setattr(limits, "ROWS", 10)
    (tmp_path / name).write_bytes(with_rows(10))
    assert len(read_records(tmp_path / name, ["id"])) == 10
    (tmp_path / name).write_bytes(with_rows(11))
    with pytest.raises(UserError, match="the limit of 10 (rows|records)"):
        read_records(tmp_path / name, ["id"])


@pytest.mark.parametrize(
    ("row", "times", "limit"),
    [
        (b'<row r="2000000000"/>', 1, "1,100,000 rows"),
        (b'<row><c r="XFD1"/></row>', 400, "5,000,000 cells"),
        (b"<row/>", 300_000, "200,000 rows"),
        (b"<c/>", 2_000_000, "2,000,000 XML elements"),
    ],
)
def test_a_small_workbook_cannot_stand_for_a_huge_sheet(tmp_path, row, times, limit):
    (tmp_path / "t.xlsx").write_bytes(workbook(row * times))
    with pytest.raises(UserError, match=f"t.xlsx: more than the limit of {limit}"):
        read_records(tmp_path / "t.xlsx", ["id"])


@pytest.mark.parametrize("chunk", [4, 5, 7])
def test_punctuation_inside_json_strings_is_not_counted(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", chunk)
    monkeypatch.setattr(limits, "DOCUMENT_VALUES", 5)
    reply = '\\",,,[[{: \\\\"' * 9 + "\\"
    (tmp_path / "t.json").write_text(json.dumps([{"id": reply, "x": 1}]))
    assert read_records(tmp_path / "t.json", ["id"])[0].value("id") == reply
    (tmp_path / "t.json").write_text(json.dumps([{"id": reply, "x": [1]}]))
    with pytest.raises(UserError, match="the limit of 5 values"):
        read_records(tmp_path / "t.json", ["id"])


def test_long_runs_of_digits_are_no_number_and_no_id():
    digits = "0" * 500_000 + "x"
    assert plain_id(digits) == digits
    with pytest.raises(UserError, match="should be a plain number"):
        Row([("x", digits)], "").number("x")
    with pytest.raises(UserError, match="longer than the limit"):
        Row([("x", digits)], "").id("x")


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("my.yaml", "a: [" + "0," * 400_000 + "]", "100,000 values"),
        ("my.json", '{"a": [' + "0," * 400_000 + "0]}", "100,000 values"),
        ("my.yaml", "a: &a [" + "*a," * 1000 + "]", "100,000 values"),
        ("my.yaml", f"a: &a {'z' * 10_000}\nb: [{'*a,' * 1000}]", "1,048,576 characters"),
        ("my.yaml", "a: 1" + ":1" * 400_000, "1,000 digits"),
    ],
    ids=range(5),
)
def test_a_config_is_limited_with_its_aliases_expanded(tmp_path, name, content, limit):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=f"{name}.*the limit of {limit}"):
        read_config(tmp_path / name)


def test_a_config_that_is_no_file_has_the_same_limit():
    require_small({"a": [0] * 99_000}, "The config")
    with pytest.raises(UserError, match="The config.*100,000 values"):
        require_small({"a": [0] * 101_000}, "The config")
