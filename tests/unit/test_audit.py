"""Scripted judges with known flaws fail the audit, and one that looks at the frames passes."""

import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import read_rows
from scripted_server import Raw
from seeing_judge import seeing
from worldgauge.benchmarks.config import validate
from worldgauge.io.records import read_record
from worldgauge.io.store import Store
from worldgauge.judge.audit import PAIRS, AuditAnswer, audit_questions, choice_in, grade_audit, render_scenes
from worldgauge.scoring.provenance import Audit
from worldgauge.stages import audit_judge

YES_OR_NO, PAIR = audit_questions()[0], next(each for each in audit_questions() if each.kind == PAIRS)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return render_scenes(folder, Store(folder / "store"))


@pytest.fixture
def files(clips, tmp_path, monkeypatch):
    monkeypatch.setattr(audit_judge, "render_scenes", lambda *_: clips)
    return audit_judge.AuditFiles(*(tmp_path / name for name in ("a.json", "a.csv", "a.txt", "clips", "log")))


@pytest.fixture
def audit(server, files, tmp_path):
    def run(script, section=None, **judge):
        server.script = script
        config = {
            "results": str(tmp_path),
            "judge": server.judge(**{"max_frames": 8, **judge}),
            "videoscience": section,
        }
        audit_judge.audit(validate(config), ["videoscience"], files)
        record = json.loads(files.record.read_text())
        assert record["passed"] is record["benchmarks"]["videoscience"]["passed"]
        assert len(read_rows(files.answers)) == 48
        return record["benchmarks"]["videoscience"]

    return run


def test_the_words_of_a_question_say_nothing_about_its_answer():
    asked = [each for each in audit_questions() if not each.repeat]
    assert len(set(asked)) == 40
    assert set(Counter((each.text, each.answer) for each in asked).values()) == {1}
    assert set(Counter(each.text for each in asked).values()) == {2}


@pytest.mark.parametrize("media", [{}, {"media": "video"}, {"max_frames": 4, "max_side": 128}])
def test_a_judge_that_looks_passes(audit, server, media):
    result = audit(seeing(), **media)
    assert result["passed"] and (result["right"], result["repeatability"], result["yes_share"]) == (40, 1, 0.5)
    assert len(server.seen) == 48 and result["p_by_guessing"] == 2**-40
    assert max(len(seen.media) for seen in server.seen) == (2 if "media" in media else 2 * media.get("max_frames", 8))


@pytest.mark.parametrize(
    ("script", "failures"),
    [
        (seeing(choose=lambda answer: "Yes" if answer == "No" else answer), ["24 of 40", "yes to 100%", "last second"]),
        (seeing(choose=lambda answer: "A" if answer == "B" else answer), ["picks the first in 100%"]),
        (seeing(share_seen=0.75), ["50% right on a clip's last second"]),
        (lambda _: "Hard to say.", ["only 0 of its 40"]),
    ],
)
def test_each_flaw_fails_and_is_named(audit, script, failures):
    result = audit(script)
    assert not result["passed"] and len(result["failures"]) == len(failures)
    assert all(words in said for words, said in zip(failures, result["failures"], strict=True))


def test_a_protocols_own_choice_of_frames_does_not_fail_it(audit, server):
    assert audit(seeing(), {"protocol": "paper", "max_frames": 8, "max_images": 5})["right"] == 40
    assert max(len(seen.media) for seen in server.seen) == 2 * 5


def test_a_rating_model_takes_the_audit_too(server, files, tmp_path):
    server.script = lambda seen: seeing()(seen) if seen.model == "scripted" else "Yes"
    config = {"results": str(tmp_path), "judge": server.judge(max_frames=4)}
    settings = validate(config | {"worldreasonbench": {"rating_model": "rater"}})
    audit_judge.audit(settings, ["worldreasonbench"], files)
    result = read_record(files.record, Audit).benchmarks["worldreasonbench"]
    assert (result.passed, result.yes_share, result.answered_by) == (False, 1, ["rater", "scripted"])


def test_a_server_that_takes_one_video_is_judged_on_the_rest(audit):
    result = audit(lambda seen: Raw(400, {"error": "At most 1 video"}) if "Video B:" in seen.text else seeing()(seen))
    assert result["passed"] and (result["questions"], result["first_video_share"]) == (32, None)


def test_guessing_hardly_ever_passes_and_a_fickle_judge_never():
    chance = random.Random(0)
    guesses = [
        grade_audit([AuditAnswer(each, chance.choice(each.choices)) for each in audit_questions()]) for _ in range(2000)
    ]
    assert sum(each.passed for each in guesses) <= 1
    fickle = [
        AuditAnswer(q, next(c for c in q.choices if (c == q.answer) != bool(q.repeat))) for q in audit_questions()
    ]
    assert grade_audit(fickle).failures == ["asked again, it repeats 0% of its answers"]


@pytest.mark.parametrize(
    ("question", "reply", "choice"),
    [
        (YES_OR_NO, "Yes.", "Yes"),
        (YES_OR_NO, '<think>{"answer": "yes"}</think> {"answer": "no"}', "No"),
        (YES_OR_NO, "Yes and no.", ""),
        (PAIR, '{"answer": "Video B"}', "B"),
        (PAIR, "[[A>B]]", "A"),
        (PAIR, "A ball moves in both.", ""),
    ],
)
def test_replies(question, reply, choice):
    assert choice_in(question, reply) == choice


@given(st.sampled_from([YES_OR_NO, PAIR]), st.text('{}":, ABabYesNoanswer[]', max_size=40))
def test_any_reply_is_a_choice_or_nothing(question, reply):
    assert choice_in(question, reply) in (*question.choices, "")
