"""Clips are found under the names that generators' scripts give them, and never under another case's."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judging import qa_case
from worldgauge.benchmarks.clip_names import NamePattern
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError

PROMPTS = {
    1: "A ball rolls down a long wooden ramp, and stops.",
    7: "A ball rolls down a long wooden ramp, and falls off.",
    17: "Ice melts.",
}


@pytest.fixture
def found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for split, text in {
        "Real_Raw/Real": "id,exit,reenter\n1,4,7\n7,4,7\n17,4,7\n",
        "Synthetic_processed/Synthetic": "video_folder,exits,re-enter\nZen_Garden_001,4,7\n",
    }.items():
        Path("data", split).parent.mkdir(parents=True)
        Path("data", f"{split}_ExitReenter.csv").write_text(text)
    Path("data/sam3_metadata").mkdir()
    rows = "".join(f'{n},"{prompt}",x\n' for n, prompt in PROMPTS.items())
    Path("data/sam3_metadata/real_metadata.csv").write_text("video_id,prompt,subject\n" + rows)
    Path("science.csv").write_text("Unique ID,Prompts,Expected phenomenon\n" + rows)
    Path("qa.json").write_text(json.dumps([qa_case(f"1-a-{n}", video_prompt=text) for n, text in PROMPTS.items()]))

    def find(target, names, *files, own=None, **more):
        for file in files:
            Path("out", file).parent.mkdir(parents=True, exist_ok=True)
            Path("out", file).touch()
        config = {
            "generators": {"g": {target: "out", "names": names, **(own or {})}},
            "memobench": {"data": "data", "metrics": ["pixel"]},
            "videoscience": {"experiments": "science.csv"},
            "worldreasonbench": {"qa": "qa.json"},
        }
        listing = BENCHMARKS[target].listing(validate(config | more))
        return {slot.id: slot.paths[0].removeprefix("out/") for slot in listing.slots if slot.paths}

    return find


@pytest.mark.parametrize(
    ("target", "names", "expected"),
    [
        ("memobench", "{id}_*", {"007": "Real/007_seed42.mp4", "Zen_Garden_001": "Zen_Garden_001_seed42.mp4"}),
        ("memobench", "*_{id}.mp4", {"017": "a_17.mp4", "Zen_Garden_001": "b_Zen_Garden_001.mp4"}),
        ("memobench", "{id}*", {"017": "17x.mp4", "001": "001.mp4"}),
        ("memobench", "{prompt}", {"017": "ice_melts.mp4", "007": f"{PROMPTS[7]}.mp4"}),
        ("memobench", "{id}_*", {"007": "007_seed1/out.mp4"}),
        ("memobench", "case{id}/sample_*", {"007": "case7/sample_0.mp4"}),
        ("videoscience", "{id}_*", {"7": "vid_007_run_1_x.mp4", "7_run_2": "vid_007_run_2_x.mp4", "1": "1_x.mp4"}),
        ("videoscience", "{prompt}-{run}", {"17": "Ice melts.-1.mp4", "17_run_2": "Ice melts.-2.mp4"}),
        ("videoscience", "{prompt}_*", {"7": "A_ball_rolls_down_a_long_wooden_ramp,_and_fa_20260101.mp4"}),
        ("worldreasonbench", "{id}*", {"1-a-17": "World-Knowledge/1-a-17_0.mp4", "1-a-1": "1-a-1_0.mp4"}),
        ("worldreasonbench", ["{id}_*", "{prompt}"], {"1-a-17": "Ice melts.mp4", "1-a-7": "1-a-7_b.webm"}),
    ],
)
def test_each_file_is_its_own_case(found, target, names, expected):
    assert found(target, names, *expected.values(), "170_x.mp4", "Ice.mp4") == expected


def test_without_names_those_files_are_not_recognised(found):
    assert found("memobench", [], "Real/007_seed42.mp4") == {}


@pytest.mark.parametrize(
    ("target", "first", "second"),
    [
        ("memobench", "007_seed1.mp4", "007_seed2.mp4"),
        ("memobench", "007.mp4", "007_seed2.mp4"),
        ("videoscience", "7_b.mp4", "vid_007_run_1.mp4"),
        ("worldreasonbench", "1-a-7_a.mp4", "1-a-7_b.mov"),
    ],
)
def test_two_matches_for_one_id_are_an_error_that_names_both(found, target, first, second):
    with pytest.raises(UserError, match=f"2 files match the id .*: out/{first}, out/{second}"):
        found(target, "{id}_*", first, second)


def test_a_preview_is_no_second_match_and_a_seed_narrows_the_pattern(found):
    files = ("007_s1.mp4", "007_s1.gif", "007_s12.mp4")
    assert found("memobench", "{id}_s{seed}", *files, own={"seed": 1}) == {"007": "007_s1.mp4"}


def test_a_name_that_fits_two_cases_is_an_error_even_if_one_is_not_in_the_sample(found):
    with pytest.raises(UserError, match="could be any of the ids 1, 7"):
        found("videoscience", "{prompt}", "A ball rolls down a long wooden.mp4", sample=1)


def test_a_table_gives_the_ids(found):
    Path("names.csv").write_text("File;ID\nsub\\x.mp4;7.0\ne\u0301;Zen_Garden_001\nout/001.mp4;17\n```\n")
    expected = {"007": "sub/x.mp4", "Zen_Garden_001": "é.mp4", "017": "001.mp4"}
    assert found("memobench", "names.csv", *expected.values(), "x.mp4") == expected
    Path("names.csv").write_text("file,id\ny.mp4,1\ny.mp4,7\n")
    with pytest.raises(UserError, match="row 3: y is listed twice, as 1 and as 7"):
        found("memobench", "names.csv")


@pytest.mark.parametrize(
    ("names", "message"),
    [("*_x", "is no file, and no pattern"), ("{id}_{id}", "once"), ("{id}_{seed}", "needs a generator with a `seed`")],
)
def test_a_pattern_that_cannot_work_says_why(found, names, message):
    with pytest.raises(UserError, match=message):
        found("memobench", names, "a.mp4")


@given(
    st.text("ab1_.([+ ", max_size=6),
    st.sampled_from(["7", "Zen_Garden_001", "1-a-10"]),
    st.text("ab1_.([+", max_size=6),
)
def test_a_name_made_from_a_pattern_is_read_back(before, name, after):
    pattern = NamePattern(f"{before}-{{id}}-{after}", {})
    assert [reading.text for reading in pattern.matches(f"{before}-{name}-{after}")] == [name]
    assert not list(pattern.matches(f"{before}-{name}-{after}!"))
