"""`ids` chooses the cases of any benchmark, from a list or from a file as people save it."""

from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from checking import IDS, TARGETS, listed, paths, settings_of, touch, write_tables
from judging import write_pairs
from worldgauge.benchmarks.ids import read_ids
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.io.rows import plain_id
from worldgauge.stages.generator_inputs import inputs_signature


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables()


def chosen(target, **section):
    return [int(name) for name in listed(target, section=section).cases]


@pytest.mark.parametrize("target", TARGETS)
def test_chosen_cases_are_a_deviation_and_only_true_strays_are_unrecognised(target):
    touch("1.mp4", "2.mp4", "3/out.mp4", "4.mp4", "stray.mp4")
    listing = listed(target, section={"ids": ["004", 2, 2]})
    assert paths(listing) == [("g/2.mp4",), ("g/4.mp4",)] and not listing.is_cut_short
    assert [Path(name).name for name in listing.unrecognised["g"]] == ["stray.mp4"]
    assert "`ids` chooses only 2 of the 4" in listing.deviations[0].text
    assert not any("`ids`" in note.text for note in listed(target, section={"ids": list(IDS)}).deviations)
    with pytest.raises(UserError, match=f"{target}.ids: no case has the id '9', 'two'. The ids in"):
        chosen(target, ids=[1, 9, "two"])


@pytest.mark.parametrize("target", TARGETS)
def test_a_limit_and_a_sample_take_from_the_chosen_cases(target):
    assert chosen(target, ids=[4, 3], **{"max_runs" if target == "videoscience" else "limit": 1}) == [3]
    for seed in range(4):
        [case] = listed(target, section={"ids": [3, 4]}, sample=1, sample_seed=seed).cases
        assert int(case) in (3, 4)


@pytest.mark.parametrize("target", TARGETS)
def test_editing_the_file_changes_what_is_generated(target):
    signatures = set()
    for text in ("1\n", "1\n3\n"):
        Path("ids.txt").write_text(text)
        signatures.add(inputs_signature(settings_of(target, section={"ids": "ids.txt"}), BENCHMARKS[target]))
    assert len(signatures) == 2 and chosen(target, ids="ids.txt") == [1, 3]
    assert Path("ids.txt") in listed(target, section={"ids": "ids.txt"}).tables


@given(
    st.lists(st.integers(0, 999), min_size=1, max_size=5),
    st.sampled_from(["{}", "{:03d}", "{}.0", '"{}",', " {} ", "{};;", "{}  # hard", "'{:03d}"]),
    st.sampled_from(["", "id\n", "# the hard ones\n\n"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_file_reads_alike_however_it_is_saved(ids, spelling, top, line_end, encoding):
    text = top + "\n".join(map(spelling.format, ids))
    Path("ids.txt").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert [plain_id(name) for name in read_ids(Path("ids.txt"))] == [str(number) for number in ids]


def test_a_comment_is_never_taken_for_a_header():
    Path("ids.txt").write_text("1\n# IDs\n2  # slow, but good\n")
    assert chosen("videoscience", ids="ids.txt") == [1, 2]


def test_a_table_gives_its_id_column():
    Path("ids.csv").write_text('prompt,id\n"A, then B",3\n')
    book = openpyxl.Workbook()
    book.active.append(["ID"]), book.active.append([2]), book.save("ids.xlsx")
    assert chosen("videoscience", ids="ids.csv") == [3] and chosen("videoscience", ids="ids.xlsx") == [2]


@pytest.mark.parametrize(
    ("ids", "said"),
    [([], "the list is empty"), ([True], "put quotes"), ("3, 4", "there is no file 3, 4"), ("none.txt", "lists no id")],
)
def test_a_choice_of_nothing_never_scores_everything(ids, said):
    Path("none.txt").write_text("# later\n")
    with pytest.raises(UserError, match=said):
        chosen("videoscience", ids=ids)


def test_an_id_that_a_filter_leaves_out_is_named():
    Path("science.csv").write_text("Unique ID,Prompts,Expected phenomenon,Author\n1,P,x,Ann\n2,P,x,Bo\n")
    assert chosen("videoscience", ids=[1], authors="Ann") == [1]
    with pytest.raises(UserError, match="chooses 2, which other keys of videoscience leave out"):
        chosen("videoscience", ids=[1, 2], authors="Ann")


def test_it_chooses_among_the_tasks_of_the_pairs_file_too(tmp_path):
    def cases(ids, generators=("g",)):
        section = {"pairs": pairs, "ids": ids}
        return list(listed("worldreasonbench", section=section, generators=generators).cases)

    pairs = write_pairs(tmp_path)
    assert cases([1, "t2"]) == ["1", "pairs::t2"] and cases([1]) == ["1"] and cases(["t1"], ()) == ["pairs::t1"]
    with pytest.raises(UserError, match="no case has the id 't3'"):
        cases(["t3"], ())
