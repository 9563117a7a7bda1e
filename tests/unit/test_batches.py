"""The Batch API through the real SDK. tests/workflow/test_batch_runs.py kills whole runs."""

import json
from collections import Counter
from functools import partial

import pytest

from batch_server import EXPIRED, BatchServer
from scripted_server import Ended, Raw
from worldgauge.backbones.models import Models
from worldgauge.benchmarks.worldreasonbench.questioning import parse_answer
from worldgauge.errors import UserError
from worldgauge.judge.account import Account
from worldgauge.judge.batches import packing
from worldgauge.judge.query import Picture, Query, Sampling, Steps
from worldgauge.judge.sender import Sender
from worldgauge.judge.session import Session
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

QUESTIONS = [f"Question {number}" for number in range(7)]
PRICES = {"input_price": 1000, "output_price": 1000}  # a live reply costs 0.11


def echo(seen):
    return json.dumps({"answer": seen.text})


@pytest.fixture
def server():
    with BatchServer(echo) as running:
        yield running


@pytest.fixture
def ask(server, store):
    def run(questions=QUESTIONS, provider="openai", model_of=lambda _: None, **options):
        config, defaults = JudgeSettings(**server.judge(provider, **options)), Settings()
        (store.root / "spent.json").unlink(missing_ok=True)
        run.account = Account(config, store.root / "spent.json")
        session = Session(
            "scripted", store, Sender(config, defaults.media, run.account, Models(defaults.backbones, {}, 1))
        )
        queries = [
            Query([each], Steps([], [], str), parse_answer, Sampling(100, 0), model_of(each)) for each in questions
        ]
        tasks = [
            partial(session.judge.on_item, f"gen/{n}", partial(session.judge.ask, q)) for n, q in enumerate(queries)
        ]
        return [verdict.value or verdict.reason for verdict in session.run(tasks, "test")]

    return run


def sizes(server):
    return [text.count("\n") for text in server.inputs]


@pytest.mark.parametrize("provider", ["openai", "openai-responses"])
def test_batched_and_live_requests_are_the_same_and_share_their_answers(ask, server, provider):
    assert ask(QUESTIONS[:3], provider, batch=False, **PRICES) == QUESTIONS[:3]
    assert ask.account.balance.spent.cost == pytest.approx(3 * 0.11)
    assert ask(QUESTIONS, provider, **PRICES) == QUESTIONS
    assert ask.account.balance.spent.cost == pytest.approx(4 * 0.055)
    assert ask(QUESTIONS, provider, batch=False) == QUESTIONS
    assert sizes(server) == [4] and len(server.seen) == 7 and server.contents == {}
    live, batched = (json.dumps(seen.body, sort_keys=True).replace(seen.text, "") for seen in server.seen[::6])
    assert live == batched and server.seen[0].path == server.seen[6].path


def test_files_keep_to_their_limits_and_to_one_model(ask, server, monkeypatch):
    assert (packing.MOST_LINES, packing.MOST_BYTES) == (50_000, 200 * 10**6)
    monkeypatch.setattr(packing, "MOST_LINES", 3)
    assert ask(model_of=lambda text: "other" if text == QUESTIONS[0] else None) == QUESTIONS
    assert sizes(server) == [1, 3, 3]
    monkeypatch.setattr(packing, "MOST_BYTES", 1300)
    long = [letter * 300 for letter in "abc"]
    assert ask([*long, "d" * 1300])[:3] == long and "larger than a batch" in ask(["d" * 1300])[0]
    assert sizes(server)[3:] == [2, 1] and max(map(len, server.inputs[3:])) <= 1300


def test_failed_expired_and_unreadable_lines_go_into_the_next_batch(ask, server):
    first = {
        "Question 0": Raw(500, {}),
        "Question 1": Raw(408, EXPIRED),
        "Question 2": "?",
        "Question 3": Ended("refusal"),
    }
    server.script = lambda seen: first.pop(seen.text, None) or echo(seen)
    assert ask() == [*QUESTIONS[:3], "the judge refused", *QUESTIONS[4:]]
    assert sizes(server) == [7, 3]


@pytest.mark.parametrize(("status", "batches"), [(400, [7]), (500, [7, 1, 1])])
def test_a_line_that_keeps_failing_is_named_and_the_rest_are_kept(ask, server, status, batches):
    server.script = lambda seen: Raw(status, {"error": "no"}) if seen.text == "Question 4" else echo(seen)
    with pytest.raises(UserError, match=f"(?s)HTTP {status}.*gen/4.*judge.skip"):
        ask(retries=2)
    assert ask(skip=["gen/4"])[:4] == QUESTIONS[:4] and sizes(server) == batches


def test_a_batch_of_unreadable_replies_is_not_bought_again(ask, server):
    server.script = lambda _: "?"
    with pytest.raises(UserError, match="None of 25 items"):
        ask([str(number) for number in range(25)])
    assert sizes(server) == [25]


def test_a_full_queue_leads_to_smaller_batches(ask, server):
    server.queue_limit = 2
    assert ask() == QUESTIONS and len(server.seen) == 7


def test_a_lost_reply_to_create_makes_no_second_batch(ask, server):
    faults = {
        "create": Raw(502, "Bad gateway"),
        "download": Raw(200, '{"custom_id": "cut sh'),
        "poll": Raw(200, "<html>"),
    }
    server.after = lambda step: faults.pop(step, None)
    assert ask() == QUESTIONS and sizes(server) == [7]


def test_the_caps_hold_and_the_next_run_goes_on(ask, server):
    with pytest.raises(UserError, match=r"max_requests"):
        ask(max_requests=2)
    assert len(server.seen) == 2
    with pytest.raises(UserError, match=r"max_cost"):
        ask(max_cost=0.2, **PRICES)
    assert 0.1 < ask.account.balance.spent.cost <= 0.2
    assert ask() == QUESTIONS and set(Counter(seen.text for seen in server.seen).values()) == {1}


def test_a_live_run_collects_what_an_earlier_one_sent_or_says_why_not(ask, server):
    server.before = lambda step: Raw(503, {}) if step == "poll" else None
    with pytest.raises(UserError, match="Batch API still failed"):
        ask(retries=0)
    server.before = lambda step: Raw(404, {}) if step == "poll" else None
    with pytest.raises(UserError, match=r"cannot be collected.*delete .*batches.*json"):
        ask()
    server.before = lambda _: None
    assert ask(batch=False) == QUESTIONS and len(server.seen) == 7


def test_a_server_without_batches_and_an_image_that_is_gone_are_explained(ask, server):
    assert "cannot be read" in ask([Picture("gone.png", "digest", 64), "Question"])[0]
    server.before = lambda _: Raw(404, {})
    with pytest.raises(UserError, match="no Batch API"):
        ask()
