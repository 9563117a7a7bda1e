"""Replies that did not see their media, and the model that really answered."""

import json
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from batch_server import BatchServer
from clips import video
from judging import make_judge, videoscience_config, worldreason_config
from paper_scripts import judged
from scripted_server import Raw, well_behaved
from worldgauge.benchmarks.worldreasonbench.qa import parse_answer
from worldgauge.errors import MachineFault, UserError
from worldgauge.judge.audit import AuditAnswer, audit_questions, grade_audit
from worldgauge.judge.media_check import TokenCheck, input_count
from worldgauge.judge.query import Frames, Query, Request, Sampling, Steps, Video
from worldgauge.judge.runner import run_tasks
from worldgauge.media.clip import ProbedClip
from worldgauge.media.probe import probe
from worldgauge.scoring.provenance import JudgeIdentity, audit_of_judge
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings

TEXT = "word " * 340  # about 425 tokens
CLIP = ProbedClip(frames=81, width=1280, height=720, fps=16)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(MachineFault, "causes", [])
    with BatchServer(well_behaved) as running:
        yield running


@pytest.fixture
def ask(server, store, tmp_path):
    clip = probe(str(video(tmp_path / "clip.mp4", size=(224, 224))), MediaSettings(), store)
    shown = Frames(clip, tuple(range(10)), 640)

    def run(names, run_name="first", batch=False, **options):
        judge = make_judge(server.judge(concurrency=1, batch=batch, **options), store, tmp_path / f"{run_name}.json")
        queries = [Query([shown, TEXT + name], Steps([], [], str), parse_answer, Sampling(100, 0)) for name in names]
        return run_tasks(judge, [partial(judge.ask, query) for query in queries], "test")

    return run


def dropping(times):
    """A gateway that drops an item's media so many times. It lets the probe through."""
    asked = Counter()

    def script(seen):
        asked[name := seen.text[-1]] += 1
        sees = asked[name] > times.get(name, 0)
        text = "green, yellow" if "colours" in seen.text else json.dumps({"answer": "seen" if sees else "guessed"})
        usage = {"prompt_tokens": len(seen.text) // 4 + sees * 225 * len(seen.media), "completion_tokens": 5}
        return Raw(200, {"choices": [{"message": {"content": text}}], "usage": usage})

    return script


@pytest.mark.parametrize("batch", [False, True])
def test_a_blind_reply_is_asked_again_and_then_unscored_even_if_it_comes_first(server, store, ask, batch):
    server.script = dropping({"a": 1, "c": 3})
    verdicts = ask("abcd", batch=batch)
    assert [verdict.value for verdict in verdicts] == ["seen", "seen", None, "seen"]
    assert "did not see the media" in verdicts[2].reason
    stored = [json.loads(path.read_text())["value"] for path in store.root.glob("answers/*/*.json")]
    assert Counter((each["finish"], "guessed" in each["text"]) for each in stored) == {
        ("stop", False): 3,
        ("blind", True): 4,
    }
    assert ask("c", batch=batch)[0].value is None and len(server.seen) == 7
    assert [verdict.value for verdict in ask("abcd", "second", batch=batch)] == ["seen"] * 4 and len(server.seen) == 8


def test_the_probe_or_an_earlier_job_shows_up_a_job_that_is_all_blind(server, ask):
    server.script = dropping({"a": 9, "c": 9})
    assert ask("a", probe=True)[0].value is None
    assert [ask(name, server_name="other")[0].value for name in "bc"] == ["seen", None]


def frames(count, side=1280):
    return Frames(CLIP, tuple(range(count)), side)


@pytest.mark.parametrize(
    ("first", "second", "is_trusted"),
    [
        ((frames(24), 2700), (frames(24), 450), False),
        ((frames(24), 27_000), (frames(24), 5000), False),  # most frames dropped
        ((frames(2), 700), (frames(2), 440), False),  # no more than its text
        ((Video(CLIP, 4), 9000), (Video(replace(CLIP, frames=49), 4), 450), False),
        ((frames(24), 2700), (frames(24), None), True),
        ((frames(24), 100), (frames(4), 100), True),
        ((frames(2), 460), (frames(24), 540), True),  # it counts the text alone
        ((frames(24), 27_000), (frames(1), 1500), True),
        ((frames(24), 27_000), (frames(24, 64), 700), True),
        ((Video(CLIP, 4), 9000), (Video(replace(CLIP, frames=4), 4), 600), True),
    ],
)
def test_a_count_is_weighed_against_its_like(store, first, second, is_trusted):
    check = TokenCheck(JudgeSettings(), store)
    counts = [input_count(Request("m", [part, TEXT], [], Sampling(1)), "m", tokens) for part, tokens in (first, second)]
    trusted = [count is None or check.accepts(str(number), count) for number, count in enumerate(counts)]
    assert trusted == [True, is_trusted] and not check.recheck()


@pytest.mark.parametrize("batch", [False, True])
def test_a_stored_probe_does_not_hold_for_another_model(server, ask, batch):
    server.script = lambda _: '{"answer": "red"}'
    assert [ask(name, probe=True)[0].value for name in "ab"] == ["red"] * 2 and len(server.seen) == 2 + 2
    server.model, server.drops_media = "text-only", True
    with pytest.raises(UserError, match="does not seem to receive"):
        ask("c", probe=True, batch=batch)


def test_the_models_that_answered_are_recorded_without_the_writer_of_checklists(server, tmp_path):
    config = videoscience_config(tmp_path) | {"judge": server.judge(batch=False, max_frames=2, skip=["gen/2"])}
    config["videoscience"] |= {"generate_checklists": True, "checklist_model": "writer"}
    assert judged(tmp_path, config, "videoscience").description.judge.answered_by == ["scripted"]
    server.model, config["judge"]["skip"] = "other", []
    assert judged(tmp_path, config, "videoscience").description.judge.answered_by == ["other", "scripted"]


def test_a_rating_model_is_no_second_judge(server, tmp_path):
    config = worldreason_config(tmp_path, cases=1, rating_model="rater") | {
        "judge": server.judge(batch=False, max_frames=2)
    }
    judge = judged(tmp_path, config, "worldreasonbench").description.judge
    assert (judge.answered_by, judge.rated_by) == (["scripted"], ["rater"])


@pytest.mark.parametrize(
    ("answered", "holds"),
    [
        ({"answered_by": ["maker/judge-2026-03-01"]}, True),
        ({"answered_by": []}, True),
        ({"answered_by": ["judge", "judge-mini"]}, False),
        ({"answered_by": ["judge"], "rated_by": ["rater"]}, False),
    ],
)
def test_an_audit_holds_only_for_the_model_that_took_it(answered, holds):
    audit = grade_audit([AuditAnswer(each, each.answer, model="judge-2026-01-01") for each in audit_questions()])
    assert audit_of_judge(JudgeIdentity(provider="openai", model="judge", **answered), audit).passed is holds
