"""However a table is saved, it gives the clean file's result or a message that names the cause."""

import csv
import io
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldgauge.errors import UserError
from worldgauge.io import limits, text
from worldgauge.io.config_files import read_config
from worldgauge.io.documents import read_records
from worldgauge.io.outputs import write_csv
from worldgauge.io.rows import Row, plain_id
from worldgauge.io.table_files import find_table, read_table

CLEAN = [("7", "café, with milk", 0.5), ("20", "two\nlines", 1.25)]
TEXT = 'id,re-enter,score\n7,"café, with milk",0.5\n20,"two\nlines",1.25\n'


def read(path):
    return [(row.id("id"), row.text("re-enter"), row.number("score")) for row in read_records(path, ["id", "reenter"])]


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.rstrip().encode(),
        (TEXT + "\x1a").encode(),
        (TEXT + "Total,,1.75\n").encode(),
        TEXT.replace(" with ", "\u00a0with\u00a0").replace("0.5", "０．５").encode(),
        'sep=;\nid;re-enter;score\n007;café, with milk;0,5\n20,0;"two\nlines";1,250\n'.encode(),
        'Phases\n\n ID \tRe Enter\tSCORE\t\n\n7.0\tcafé, with milk\t5e-1\t\n\t\t\n20\t"two\nlines"\t 1.25\t\n'.encode(),
        'score,x,re_enter,id\n"0,5",,"café, with milk",7\n"1,25",,"two\nlines",\'020\n'.encode(),
        json.dumps([{"id": int(i), "re-enter": t, "score": s} for i, t, s in CLEAN]).encode("utf-16"),
        "\n\n".join(json.dumps({"ID": i, "reenter": t, "score": str(s)}) for i, t, s in CLEAN).encode(),
    ],
)
@pytest.mark.parametrize("chunk", [5, text.CHUNK_CHARACTERS])
def test_every_way_of_saving_gives_the_same_rows(tmp_path, monkeypatch, data, chunk):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", chunk)
    (path := tmp_path / "table.txt").write_bytes(data)
    assert read(path) == CLEAN


def test_a_workbook_with_a_cover_sheet_and_a_title_under_any_name(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Title"], [], [None, "Id", "Re-Enter", "Score"], *([None, float(i), t, s] for i, t, s in CLEAN)]:
        sheet.append(row)
    book.save(tmp_path / "table.xls")
    assert read(tmp_path / "table.xls") == CLEAN


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv", b"", "the file is empty"),
        ("t.csv", b"id,exit\n1,2\n", "no header row with the column.s. reenter. The nearest row has: id, exit"),
        ("t.csv", b'id,reenter,score\n7,a,"1,234"\n', "row 2: `score` is 1,234, where the comma may mark"),
        ("t.csv", b"id,reenter,score\n7,a,0,5\n", "row 2: more cells than the header"),
        ("t.csv", b"id,reenter,score\n7,a,50%\n", "row 2: `score` should be a plain number"),
        ("t.csv", b"id,reenter,score\n7,a,1\n8,b", "row 3: the file ends in the middle"),
        ("t.csv", b"id,reenter,score\r\r\n7,a,1\r\r\n8,b", "the file ends in the middle"),
        ("t.csv", b'id,reenter,score\n7,"a,1\n8,b,2\n', "row 2: a quotation mark is never closed"),
        ("t.csv", b'id,reenter,score\n\n7,"a,1\n8,b,2\n', "row 3: a quotation mark is never closed"),
        ("t.csv", b"id,reenter,score,Score\n7,a,1,2\n", "row 2: two columns are called `score`"),
        ("t.csv", "id,reenter\n7,水变成棕色\n".encode("gbk"), "line 2: not valid UTF-8"),
        ("t.csv", TEXT.encode("cp1252"), "line 2: not valid UTF-8.*Windows-1252.*CSV UTF-8"),
        ("t.csv", TEXT.encode("mac-roman"), "line 2: not valid UTF-8"),
        ("t.csv", "id,reenter\n7,a\n8,я и он\n".encode("cp1251"), "line 3: not valid UTF-8"),
        ("t.csv", "id,reenter\n7,猫\n".encode("shift-jis"), "line 2: not valid UTF-8"),
        ("t.csv", TEXT.encode("utf-16")[:-1], "line 4: not valid UTF-16.*cut short"),
        ("t.csv", TEXT.encode() + bytes(9), "holds NUL bytes"),
        ("t.xlsx", b"PK\x03\x04broken", "not a readable Excel workbook"),
        ("t.json", b'[{"id": 1, "reenter"', "ends early"),
        ("t.json", b'[{"id": 1, "id": 2}]', "appears twice"),
        ("t.json", b"[" * 100 + b"]" * 100, "nested deeper than the limit"),
        ("t.json", b"[" * 100_000, "nested deeper than the limit"),
        ("t.jsonl", b'{"id": 1}\n\n{"id": 2', "line 3: not valid JSON"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_for_sure_is_refused_by_name(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(tmp_path / name)


def test_files_past_the_limits_are_refused_unread(tmp_path, monkeypatch):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(65 * 2**20)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", b"0" * 2**21)
    monkeypatch.setattr(limits, "TABLE_MB", 1)
    for name in ("huge.csv", "bomb.xlsx"):
        with pytest.raises(UserError, match="the limit of"):
            read_table(tmp_path / name, ["id"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("generators:\n  a: {}\n  a: {}\n", "line 3: `a` is given twice"),
        ("generators:\n\ta: {}\n", "line 2: .*Indent with spaces"),
        ("results:\u00a0out\nstrict: true\n", "line 2: .*no-break spaces"),
        ("a: " + "[" * 70 + "]" * 70, "nested deeper"),
        ("a: " + "[" * 5000, "nested deeper|nesting depth"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "100,000 values"),
        ("a: !!bool maybe", "does not fit the `!!` tag"),
        ("? [a]\n: 1", "line 1: a key should be plain text"),
        ("sample: 1\nsample_seed: 010", "line 2: YAML reads 010 as a number in base 8"),
        ("media: {timeout_seconds: 1:30}", "line 1: YAML reads 1:30 as a number in base 60"),
        ("a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)), "100,000"),
        ("- a\n", "expected `key: value`"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_configs_are_refused_by_line(tmp_path, text, message):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(UserError, match=f"my.yaml.*({message})"):
        read_config(tmp_path / "my.yaml")


def test_a_table_is_found_whatever_its_case_unless_two_differ_only_in_that(tmp_path):
    assert find_table(tmp_path / "absent/Phases") is None
    (tmp_path / "Phases.old.csv").touch()
    assert find_table(tmp_path / "Phases") is None
    (tmp_path / "PHASES.CSV").touch()
    assert find_table(tmp_path / "Phases") == tmp_path / "PHASES.CSV"
    (tmp_path / "phases.Xlsx").touch()
    assert find_table(tmp_path / "Phases") == tmp_path / "phases.Xlsx"
    (tmp_path / "Phases.xlsx").touch()
    with pytest.raises(UserError, match="Phases.xlsx and phases.Xlsx differ only in case"):
        find_table(tmp_path / "Phases")


cell = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\x1a\u00a0"), max_size=12).map(
    str.strip
)


@given(st.lists(cell, min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    buffer, path = io.StringIO(), tmp_path_factory.mktemp("t") / "t.csv"
    csv.writer(buffer, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    path.write_bytes(buffer.getvalue().encode())
    assert [row.value("text") for row in read_table(path, ["id", "text"])] == texts


@given(st.sampled_from(["", "=", "+", "-", "@", "'=", "'"]), cell)
def test_text_that_we_write_is_no_formula_and_reads_back(tmp_path_factory, start, rest):
    write_csv(path := tmp_path_factory.mktemp("t") / "t.csv", [{"id": 1, "text": f"{start}a{rest}"}])
    [row] = read_table(path, ["id", "text"])
    assert row.value("text")[0] not in "=+-@"
    assert row.text("text") == f"{start}a{rest}"


@given(st.integers(0, 10**9), st.integers(0, 3), st.floats(allow_nan=False, allow_infinity=False))
def test_ids_and_numbers_in_every_spelling(number, zeros, value):
    assert {plain_id(form) for form in (f"{'0' * zeros}{number}", f" {number}.0", f"{number},00")} == {str(number)}
    assert Row([("x", repr(value).replace(".", ","))], "", decimal_comma=True).number("x") == value
