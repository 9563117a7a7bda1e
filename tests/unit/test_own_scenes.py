"""The table of own scenes, and the table of questions that is drafted for them and then belongs to the user."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from checking import checked, listed, paths, settings_of, touch
from clips import frame_folder, panning, video
from own_scenes import HEADER, add_scene, drafting_judge
from scripted_server import Ended
from worldgauge.benchmarks.memobench import drafting
from worldgauge.benchmarks.memobench.data import DIMENSIONS
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.io.appending import append_rows
from worldgauge.io.outputs import read_csv
from worldgauge.io.table_files import read_table
from worldgauge.judge.parsing import Unreadable
from worldgauge.stages.generator_inputs import write_inputs

SCENES, QUESTIONS = Path("set/scenes.csv"), Path("set/scenes_questions.csv")
OWN = {"clips": str(SCENES), "data": None, "mode": None, "metrics": ["pixel", "ors", "vqa"]}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def own_listing(**section):
    return listed("memobench", section=OWN | section)


def draft(server, judge=None, **section):
    server.script = drafting_judge if server.script.__name__ == "well_behaved" else server.script
    settings = settings_of("memobench", section=OWN | section, generators=(), judge=judge or server.judge(max_frames=2))
    settings.run_state().begin()
    return drafting.draft_questions(settings, 0, Path("server.log"))


def test_scenes_are_listed_with_what_they_lack():
    add_scene("007")
    add_scene("Küche 2", subject="n/a")
    touch("7.mp4", "deep/küche 2.mp4", "stray.mp4")
    listing = own_listing()
    assert paths(listing) == [("g/7.mp4",), ("g/deep/küche 2.mp4",)] and listing.unrecognised == {"g": ["stray.mp4"]}
    notes = " ".join(listing.notes)
    assert "for lack of a `subject`: Küche 2." in notes and "has no questions for them: 007, Küche 2." in notes
    assert "own scenes" in listing.deviations[0].text and list(own_listing(ids=[7]).cases) == ["007"]


def test_paths_start_at_the_table_or_else_all_at_the_working_folder():
    add_scene("a")
    for written in ("truth\\a.mp4", "set/truth/a.mp4", Path("set/truth/a.mp4").absolute()):
        SCENES.write_text(f"{HEADER}a,{written},1,2,,\n")
        assert Path(own_listing().slots[0].paths[0]).samefile("set/truth/a.mp4")
    SCENES.write_text(f"{HEADER}a,truth/a.mp4,1,2,,\nb,set/truth/a.mp4,1,2,,\n")
    with pytest.raises(UserError, match="row 3: `video`: there is no set/set/truth/a.mp4"):
        own_listing()
    assert list(own_listing(ids=["a"]).cases) == ["a"]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("A,truth/a.mp4,1,2,,", "the id A names the same clip as a in set/scenes.csv, row 2"),
        *[(f"{name},truth/a.mp4,1,2,,", "cannot name a file") for name in ("../b", "b/c", ".b", "=b", "b.", "b" * 81)],
        ("b,truth/a.mp4,5,2,,", "re-enters at frame 2, before it exits"),
        ("b,truth/a.mp4,-1,2,,", "`exit` is -1"),
        ("b,truth/a.mp4,,2,,", "`exit` is missing"),
        ("b,scenes.csv,1,2,,", "should be a folder of frames, or a video"),
    ],
)
def test_a_bad_row_is_named(row, said):
    add_scene("a")
    SCENES.write_text(f"{SCENES.read_text()}{row}\n")
    with pytest.raises(UserError, match=f"scenes.csv, row 3: .*{said}"):
        own_listing()


def test_a_return_after_the_last_frame_leaves_only_that_scene_unscored():
    for name, reenter in {"1": 12, "2": 99}.items():
        add_scene(name, reenter=reenter)
        video(Path(f"g/{name}.mp4"))
    clips = checked("memobench", section=OWN).by_number()
    assert clips[1].ok and "re-enter at frame 99, but its ground truth has 20" in clips[2].reason


def test_generators_are_given_first_frames_and_poses_but_never_the_ground_truth():
    add_scene("a")
    frame_folder(Path("set/b"), panning())
    np.save("set/b.npy", np.tile(np.eye(4), (3, 1, 1)))
    SCENES.write_text("id,video,exit,reenter,poses\na,truth/a.mp4,1,2,\nb,b,1,2,b.npy\n")
    settings = settings_of("memobench", section=OWN)
    write_inputs(settings, BENCHMARKS["memobench"], Path("in.csv"), Path("in.txt"), Path("frames"))
    rows = [[Path(row[key]).name for key in ("first_frame", "poses", "output")] for row in read_csv(Path("in.csv"))]
    assert rows == [["a.png", "", "a.mp4"], ["1.png", "b.npy", "b.mp4"]]


def test_what_the_ground_truth_fails_is_dropped_and_scenes_without_a_bank_are_named(server):
    for name, prompt in {"good": "A ball", "thin": "hopeless", "mute": ""}.items():
        add_scene(name, prompt)
    add_scene("late", reenter=99)
    summary = draft(server)
    assert "1 of 4 scene(s) have a usable bank" in summary and "for thin: under 2 questions in Instruction" in summary
    assert "for mute: it has no `prompt`" in summary and "for late: the phase table has it re-enter" in summary
    written = [seen for seen in server.seen if "Write a test" in seen.text]
    assert len(written) == 1 + 3 and all(len(seen.media) == 1 for seen in written)
    rows = [row for row in read_table(QUESTIONS, ["id"]) if row.text("id") == "good"]
    assert [row.text("answer") for row in rows] == (["yes"] * 6 + ["no"] * 6) * 2
    assert [row.text("dropped") for row in rows[:6]] == [""] * 5 + ["The ground truth was answered No. So it looks."]
    listing = own_listing()
    assert [name for name, case in listing.cases.items() if case.bank] == ["good"]
    assert listing.deviations[1].text == "A model drafted 20 of the 20 VQA questions: scripted."
    assert "for lack of a usable bank" in " ".join(listing.notes)


def test_edits_survive_a_later_draft_and_are_what_is_asked(server):
    add_scene("a")
    draft(server)
    rows = list(csv.reader(io.StringIO(QUESTIONS.read_text("utf-8-sig"))))
    rows[1][2], rows[6][4] = "Is the café; still there?", ""
    del rows[2]
    with open(QUESTIONS, "w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["My bank"], *(["note", *row] for row in rows)])
    edited, asked = QUESTIONS.read_bytes(), len(server.seen)
    assert "1 scene(s) keep the rows" in draft(server) and QUESTIONS.read_bytes() == edited
    add_scene("b", "Another")
    assert "2 of 2 scene(s)" in draft(server) and len(server.seen) == asked + 2
    assert QUESTIONS.read_bytes().startswith(edited)
    a, b = ([each.text for each in case.bank.questions] for case in own_listing().cases.values())
    assert a[0] == "Is the café; still there?" and " 6 of " in a[4] and len(a) == len(b) == 20
    QUESTIONS.unlink()
    assert "drafted 48 questions" in draft(server) and len(server.seen) == asked + 2


def test_nothing_is_asked_without_a_cap_a_capable_judge_or_a_table_to_add_to(server, monkeypatch):
    add_scene("a")
    with pytest.raises(UserError, match="SmolVLM cannot"):
        draft(server, {"provider": "embedded"})
    with pytest.raises(UserError, match="cannot be added to a workbook"):
        draft(server, questions="bank.xlsx")
    monkeypatch.setattr(drafting, "lacks_cap", lambda judge: True)
    SCENES.write_text(HEADER + "".join(f"{n},truth/a.mp4,1,2,Prompt {n},\n" for n in range(34)))
    with pytest.raises(UserError, match="up to 204 new requests to a paid judge(.|\n)*max_requests: 250"):
        draft(server)
    assert not server.seen and "2 of 2" in draft(server, limit=2)


def test_a_reached_cap_or_a_refusal_writes_no_rows(server):
    add_scene("a")
    with pytest.raises(UserError, match="max_requests"):
        draft(server, server.judge(max_requests=1, max_frames=2))
    server.script = lambda seen: Ended("refusal")
    with pytest.raises(UserError, match="could not be tried on the ground truth: the judge refused"):
        draft(server)
    assert len(server.seen) == 2 and not QUESTIONS.exists()


@pytest.mark.parametrize(
    ("row", "said"),
    [("a,Looks,Why?,yes", "`dimension` should be one of"), ("a,Physics Adherence,Why?,", "`answer` is empty")],
)
def test_a_bad_question_is_named_with_its_row(row, said):
    add_scene("a")
    QUESTIONS.write_text(f"id,dimension,question,answer\n{row}\n")
    with pytest.raises(UserError, match=f"scenes_questions.csv, row 2: {said}"):
        own_listing()


@given(st.lists(st.integers(0, 8), min_size=4, max_size=4), st.sampled_from(["{}", "{} (Positive Polarity)"]))
def test_a_draft_needs_two_questions_in_each_dimension_and_keeps_six(counts, spelling):
    entries = [
        {"Dimension": spelling.format(name.upper()), "Question": f"{name} {number}?"}
        for name, count in zip(DIMENSIONS, counts, strict=True)
        for number in range(count)
    ]
    reply = f"Here it is.\n```json\n{json.dumps(entries * 2)}\n```"
    if min(counts) < 2:
        with pytest.raises(Unreadable):
            drafting.parse_draft(reply)
    else:
        dimensions = [row.dimension for row in drafting.parse_draft(reply)]
        assert [dimensions.count(name) for name in DIMENSIONS] == [min(count, 6) for count in counts]


@given(
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    st.booleans(),
    st.text('aé,;"\n|=', max_size=8).map(lambda text: f"{text}?".strip()),
)
def test_added_rows_read_back_beside_the_old_ones(separator, line_end, encoding, ends_in_line_break, text):
    table = Path("table.csv")
    lines = ["A title", separator.join(["Mine", "Text ", "ID"]), separator.join(["note", "old", "1"])]
    table.write_bytes((line_end.join(lines) + line_end * ends_in_line_break).encode(encoding))
    append_rows(table, ["id", "text"], [{"id": "2", "text": text, "more": "new"}])
    cells = [[row.text(name) for name in ("id", "text", "mine", "more")] for row in read_table(table, ["id", "text"])]
    assert cells == [["1", "old", "note", ""], ["2", text, "", "new"]]
