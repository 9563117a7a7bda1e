"""Caps on money and requests, and answers that are never bought twice."""

import errno
import random
import threading
import time
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judging import ask_all, make_judge
from scripted_server import Ended, Raw
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_json
from worldgauge.io.store import Store
from worldgauge.judge.budget import Account, CapReached
from worldgauge.judge.providers import Provider
from worldgauge.judge.query import Reply, Request, Sampling
from worldgauge.judge.responses import Transient
from worldgauge.judge.runner import run_tasks
from worldgauge.settings.judge import JudgeSettings
from worldgauge.workflow.start import migrate_reply_caps

GOOD = '{"answer": "red"}'


@dataclass
class Service(Provider):
    """Bills by a secret tariff for each model. A request that times out is billed too, at full length."""

    judge: JudgeSettings
    chance: random.Random
    throttled_at_first: int
    failure_share: float
    input_tokens: dict
    bills: list

    def __post_init__(self):
        self.lock, self.answered, self.received, self.in_flight, self.peak = threading.Lock(), set(), 0, 0, 0

    def send(self, request, _pieces):
        with self.lock:
            self.received += 1
            self.in_flight += 1
            self.peak = max(self.peak, self.in_flight)
            number, luck, latency = self.received, self.chance.random(), self.chance.random() / 500
            # Short replies first, so that long ones come as a surprise.
            output = self.chance.choice([1, request.sampling.max_tokens]) if number > 15 else 1
            tokens = round(self.input_tokens[request.model] * self.chance.uniform(0.7, 1.3)), output
            has_a_price = request.model in self.answered
        time.sleep(latency)
        with self.lock:
            self.in_flight -= 1
            if number <= self.throttled_at_first or luck < self.failure_share:
                raise Transient("throttled")
            if luck < 2 * self.failure_share and has_a_price:
                self.bill(self.input_tokens[request.model] // 2, request.sampling.max_tokens)
                raise Transient("timed out", may_be_billed=True)
            self.bill(*tokens)
            self.answered.add(request.model)
        return Reply(GOOD, input_tokens=tokens[0], output_tokens=tokens[1])

    def bill(self, input_tokens, output_tokens):
        self.bills.append((input_tokens * self.judge.input_price + output_tokens * self.judge.output_price) / 1e6)


def run_job(service, ledger, requests):
    judge = make_judge(service.judge.model_dump(), Store(ledger.parent), ledger)
    with patch("worldgauge.judge.sender.load_provider", return_value=service):
        run_tasks(judge, [partial(judge.sender.send, request) for request in requests], "test")


def priced_judge(**fields):
    return JudgeSettings(provider="openai", model="m", retries=200, backoff_seconds=0, **fields)


@settings(max_examples=30)
@given(
    seed=st.integers(0, 10**6),
    prices=st.tuples(st.sampled_from([0, 0.1, 15]), st.sampled_from([0.1, 120])),
    concurrency=st.sampled_from([1, 4, 64]),
    throttled_at_first=st.sampled_from([0, 64]),
    failure_share=st.sampled_from([0, 0.2]),
    share_of_need=st.floats(0.02, 0.6),
)
def test_no_run_passes_its_cap_by_more_than_one_reply(
    tmp_path_factory, seed, prices, concurrency, throttled_at_first, failure_share, share_of_need
):
    chance, bills, ledger = random.Random(seed), [], tmp_path_factory.mktemp("run") / "spent.json"
    tariff = {"cheap": 10, "dear": chance.choice([100, 50_000])}
    jobs = [["cheap"] * 20, chance.choices(["cheap", "dear"], k=80), ["dear"] * 400]
    cap = share_of_need * 100 * (tariff["dear"] * prices[0] + 1000 * prices[1]) / 1e6
    judge = priced_judge(input_price=prices[0], output_price=prices[1], max_cost=cap, concurrency=concurrency)
    with pytest.raises(UserError, match="judge.max_cost"):
        for models in jobs:
            service = Service(judge, chance, throttled_at_first, failure_share, tariff, bills)
            run_job(service, ledger, [Request(model, ["Colour?"], (), Sampling(2000)) for model in models])
    assert sum(bills) <= cap + max(bills, default=0)
    # Nor does it give up early: what it has counted leaves no room for one more of the dearest replies.
    balance = Account(judge, ledger).balance
    dearest = (1.3 * tariff["dear"] * prices[0] + 2000 * prices[1]) / 1e6
    assert balance.spent.cost + balance.unknown.cost >= cap - dearest


def test_a_cap_that_is_far_away_leaves_requests_side_by_side(tmp_path):
    judge = priced_judge(input_price=1, output_price=1, max_cost=10, concurrency=8)
    account, request = Account(judge, tmp_path / "spent.json"), Request("m", ["Colour?"], (), Sampling(2000))
    account.settle(account.reserve(request), Reply(GOOD, input_tokens=900, output_tokens=10))
    assert all(account.reserve(request).is_covered for _ in range(8))


def test_what_a_killed_job_had_in_flight_is_counted_by_the_next(tmp_path):
    judge = priced_judge(input_price=0, output_price=1000, max_cost=0.7)
    request = Request("m", ["Colour?"], (), Sampling(2000))
    Account(judge, tmp_path / "spent.json").reserve(request)
    with pytest.raises(CapReached, match=r"perhaps 0.5000 for 1 request"):
        Account(judge, tmp_path / "spent.json").reserve(request)


@pytest.mark.parametrize(
    ("fault", "is_counted"),
    [
        (Raw(200, " " * 999, drip_seconds=0.05), True),
        (Raw(504, ""), True),
        (Raw(200, "<p>"), True),
        (Raw(429, ""), False),
    ],
)
def test_a_lost_reply_is_counted_at_its_estimate_and_a_throttled_one_is_free(server, store, fault, is_counted):
    server.script = lambda _: fault
    config = server.judge(timeout_seconds=0.3, retries=4, max_cost=0.25, input_price=0, output_price=1000)
    with pytest.raises(UserError, match="judge.max_cost" if is_counted else "still failed"):
        ask_all(config, store, "a")  # each is estimated at 100 tokens of reply
    assert len(server.seen) == (2 if is_counted else 5)


def test_caps_hold_across_jobs_and_a_new_run_resumes(server, store, tmp_path):
    server.script, config, ledger = (lambda _: GOOD), server.judge(max_requests=5), tmp_path / "ledger.json"
    ask_all(config, store, "abc", ledger=ledger)
    with pytest.raises(UserError, match="cap of 5 request"):
        ask_all(config, store, "defgh", ledger=ledger)
    assert len(server.seen) == 5
    ask_all(config, store, "abcdefgh")
    assert len(server.seen) == 8


def test_the_money_cap_goes_by_real_usage_not_by_the_estimate(server, store):
    server.script, server.latency = (lambda _: GOOD), 0.05
    with pytest.raises(UserError, match="judge.max_cost"):  # each request is estimated at 1 token, and billed 100
        ask_all(server.judge(max_cost=5.5, input_price=10_000, output_price=0), store, "abcdefghijklmnop")
    assert len(server.seen) == 5


def test_a_full_disk_loses_no_more_answers_than_are_in_flight(server, store):
    server.script, server.latency = (lambda _: GOOD), 0.05
    full = OSError(errno.ENOSPC, "No space left on device")
    with patch.object(store, "put", side_effect=full), pytest.raises(OSError, match="No space"):
        ask_all(server.judge(concurrency=4), store, "abcdefghijklmnop")
    assert 1 <= len(server.seen) <= 4


def needs_room(seen):
    return Ended("length") if seen.text == "long" and seen.body["max_tokens"] < 300 else GOOD


def test_raising_the_cap_on_a_reply_buys_only_what_was_cut_off(server, store):
    def bought(max_tokens=None, **others):
        before = len(server.seen)
        verdicts = ask_all(server.judge(max_tokens=max_tokens, **others), store, ["short", "long"])
        return sorted(seen.text for seen in server.seen[before:]), [verdict.value for verdict in verdicts]

    server.script = needs_room
    assert bought() == (["long", "short"], ["red", None])
    assert bought() == bought(50) == ([], ["red", None])
    assert bought(200) == (["long"], ["red", None])
    assert bought(300) == (["long"], ["red", "red"])
    assert bought(400) == ([], ["red", "red"])
    assert bought(5) == (["short"], ["red", None])  # the stored reply has 10 tokens
    assert bought(temperature=1) == (["long"] * 3 + ["short"], ["red", None])


def test_a_store_that_lists_no_caps_learns_them_from_its_results(server, store, tmp_path):
    server.script = needs_room
    ask_all(server.judge(max_tokens=150), store, ["short"])
    (store.root / "reply_caps/150").unlink()
    write_json(tmp_path / "results/videoscience/gen/judge/judge.json", {"judge": {"max_tokens": 150}})
    migrate_reply_caps(store, tmp_path / "results")
    assert ask_all(server.judge(max_tokens=300), store, ["short"])[0].value == "red" and len(server.seen) == 1


def test_each_results_folder_is_searched_for_caps_only_once(store, tmp_path):
    def listed_after(results, cap):
        write_json(tmp_path / results / "videoscience/gen/judge/judge.json", {"judge": {"max_tokens": cap}})
        migrate_reply_caps(store, tmp_path / results)
        return (store.root / f"reply_caps/{cap}").exists()

    assert [listed_after("one", 150), listed_after("one", 250), listed_after("other", 350)] == [True, False, True]


def test_a_ledger_that_a_kill_left_empty_counts_nothing(tmp_path):
    (tmp_path / "spent.json").touch()
    assert Account(priced_judge(), tmp_path / "spent.json").balance.requests == 0
