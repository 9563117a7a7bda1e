"""The Batch API through the real SDK. tests/workflow/test_batch_runs.py kills whole runs."""

import json
from collections import Counter
from functools import partial

import pytest

from batch_server import EXPIRED, BatchServer
from judging import make_judge
from scripted_server import Ended, Raw
from worldgauge.benchmarks.worldreasonbench.qa import parse_answer
from worldgauge.errors import UserError
from worldgauge.judge import batch
from worldgauge.judge.query import Picture, Query, Sampling, Steps
from worldgauge.judge.runner import run_tasks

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
        judge = make_judge(server.judge(provider, **options), store)
        run.account = judge.sender.account
        queries = [
            Query([each], Steps([], [], str), parse_answer, Sampling(100, 0), model_of(each)) for each in questions
        ]
        tasks = [partial(judge.on_item, f"gen/{n}", partial(judge.ask, q)) for n, q in enumerate(queries)]
        return [verdict.value or verdict.reason for verdict in run_tasks(judge, tasks, "test")]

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
    assert (batch.MOST_LINES, batch.MOST_BYTES) == (50_000, 200 * 10**6)
    monkeypatch.setattr(batch, "MOST_LINES", 3)
    assert ask(model_of=lambda text: "other" if text == QUESTIONS[0] else None) == QUESTIONS
    assert sizes(server) == [1, 3, 3]
    monkeypatch.setattr(batch, "MOST_BYTES", 1300)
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


def accepted_sizes(server):
    own = [batch for name, batch in server.batches.items() if name.startswith("batch_")]
    return [size for size, batch in zip(sizes(server), own, strict=True) if batch["status"] != "failed"]


@pytest.mark.parametrize(
    ("queue_limit", "sent", "accepted"),
    [
        (203, [40] * 5 + [3], [40] * 5 + [3]),
        (40, [40] * 5 + [3] + [40] * 4 + [3], [40] * 5 + [3]),
        (80, [40] * 5 + [3] + [40] * 3 + [3], [40] * 5 + [3]),
    ],
)
def test_batches_that_are_refused_beside_others_keep_their_size(ask, server, monkeypatch, queue_limit, sent, accepted):
    monkeypatch.setattr(batch, "MOST_LINES", 40)
    server.queue_limit, questions = queue_limit, [str(number) for number in range(203)]
    assert ask(questions) == questions and len(server.seen) == 203
    assert sizes(server) == sent and accepted_sizes(server) == accepted


def test_a_batch_that_is_refused_alone_is_halved_and_counts_against_no_cap(ask, server):
    server.queue_limit = 3
    assert ask(max_requests=7) == QUESTIONS and len(server.seen) == ask.account.balance.requests == 7
    assert sizes(server) == [7, 3, 4, 2, 2]


@pytest.mark.parametrize(
    ("model", "others_end", "sent"), [("mine", "completed", [7, 7]), ("other", "in_progress", [7])]
)
def test_a_queue_that_others_fill_is_waited_for(ask, server, model, others_end, sent):
    server.queue_limit = 10
    server.queue_anothers_batch(8, model)
    assert ask(model_of=lambda _: "mine") == QUESTIONS
    assert sizes(server) == sent and server.batches["others_0"]["status"] == others_end


def test_another_models_queue_is_not_waited_for(ask, server):
    server.queue_limit = 4
    server.queue_anothers_batch(4, "other")
    assert ask() == QUESTIONS and sizes(server) == [7, 3, 4] and server.batches["others_0"]["status"] == "in_progress"


def test_batches_grow_again_once_an_unseen_queue_has_emptied(ask, server):
    limits = iter([0, 0, 0])
    server.before = lambda step: setattr(server, "queue_limit", next(limits, None)) if step == "create" else None
    questions = [str(number) for number in range(16)]
    assert ask(questions) == questions and sizes(server) == [16, 8, 4, 2, 4, 8, 2]


def test_a_queue_that_never_has_room_stops_the_run_with_the_remedy(ask, server):
    server.queue_limit = 0
    with pytest.raises(UserError, match=r"(?s)no room for even one request.*judge.batch: false.*Enqueued token limit"):
        ask()
    assert sizes(server) == [7, 3, 1]
    server.before = lambda step: server.queue_anothers_batch(1, "mine", polls=1) if step == "create" else None
    with pytest.raises(UserError, match="Other batches keep filling the queue"):
        ask(model_of=lambda _: "mine", retries=1)
    assert sizes(server)[3:] == [7, 7, 7] and not server.seen


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        (lambda text: text[:-40], 1),
        (lambda text: text[40:], 1),
        (lambda text: text.replace("\n", "", 1), 2),
        (lambda text: text.replace('"custom_id"', '"id"', 1), 1),
        (lambda text: text.partition("\n")[0], 6),
        (lambda text: text[:40], 7),
        (lambda text: f'[]\nnull\n{{"custom_id": []}}\n\0\n{"[" * 10**5}\n{text}', 0),
    ],
    ids=["cut end", "cut start", "joined", "nameless", "cut between lines", "cut first line", "stray lines"],
)
def test_broken_lines_of_a_result_file_are_asked_again_and_the_rest_are_kept(ask, server, store, damage, lost):
    server.damage = lambda text: damage(text) if len(server.inputs) == 1 else text
    assert ask(**PRICES) == QUESTIONS and sizes(server) == ([7, lost] if lost else [7])
    balance = ask.account.balance
    assert balance.spent.cost == pytest.approx(7 * 0.055)
    assert balance.unknown.requests == lost and bool(balance.unknown.cost) == bool(lost)  # they were paid for too
    assert not list(store.root.glob("batches/*/*"))


def test_an_earlier_runs_broken_result_file_blocks_no_later_run(ask, server):
    server.damage = lambda text: text[:-40] if len(server.inputs) == 1 else text
    server.before = lambda step: Raw(200, "<html>Log in</html>") if step == "download" else None
    with pytest.raises(UserError, match="not the Batch API's"):  # which is no reason to give the file up
        ask(retries=1)
    server.before = lambda _: None
    assert ask() == QUESTIONS and sizes(server) == [7, 1]


def test_lines_that_always_break_are_not_bought_for_ever(ask, server):
    server.damage = lambda text: text[:-40]
    with pytest.raises(UserError, match="without a readable line"):
        ask(retries=2)
    assert sizes(server) == [7, 1, 1]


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
