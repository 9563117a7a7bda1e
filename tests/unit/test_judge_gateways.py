"""Servers' own ways to count tokens, to refuse, and to stream."""

import json

import pytest

from judging import ask_all
from scripted_server import Ended, Raw
from worldgauge.errors import UserError
from worldgauge.judge.query import Tokens
from worldgauge.judge.responses import Transient, from_error, tokens_in

CHOICE = {"message": {"content": '{"answer": "red"}'}, "finish_reason": "stop"}
PLAIN = {"prompt_tokens": 100, "completion_tokens": 50}


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        (PLAIN | {"total_tokens": 150}, (100, 50)),
        (PLAIN | {"reasoning_tokens": 4000}, (100, 4050)),
        (PLAIN | {"reasoning_tokens": 40}, (100, 90)),
        (PLAIN | {"reasoning_tokens": 40, "total_tokens": 150}, (100, 50)),
        (PLAIN | {"completion_tokens_details": {"reasoning_tokens": 40}}, (100, 50)),
        (PLAIN | {"completion_tokens_details": {"reasoning_tokens": 4000}, "total_tokens": 150}, (100, 4050)),
        (PLAIN | {"total_tokens": 4150}, (100, 4050)),
        (PLAIN | {"prompt_tokens_details": {"cached_tokens": 90}}, (100, 50)),
        (PLAIN | {"prompt_tokens_details": {"cached_tokens": 2000}}, (2100, 50)),
        ({"input_tokens": 9, "cache_read_input_tokens": 5, "output_tokens": 3}, (14, 3)),
        ({"promptTokenCount": 9, "candidatesTokenCount": 3, "thoughtsTokenCount": 2, "totalTokenCount": 14}, (9, 5)),
        ({"completion_tokens": 50, "total_tokens": 150}, (100, 50)),
        ({"total_tokens": 150}, (None, 150)),
        ({"prompt_tokens": 100, "completion_tokens": "many"}, (100, None)),
    ],
)
def test_every_reported_token_counts_once(usage, tokens):
    assert tokens_in({"usage": usage}) == Tokens(*tokens)


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [CHOICE], "usage": PLAIN | {"reasoning_tokens": 4000}},
        {"choices": [CHOICE], "usage": {"completion_tokens": 4000}},
        {"choices": [], "usage": {"prompt_tokens": 4000}},
    ],
)
def test_the_cap_is_passed_by_one_reply_at_most(server, store, reply):
    server.script = lambda _: Raw(200, reply)
    with pytest.raises(UserError, match="judge.max_cost"):
        ask_all(server.judge(max_cost=0.1, input_price=10, output_price=10), store, "abcdefghij")
    assert len(server.seen) in (2, 3)  # each costs 0.04


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, {"code": "bio_policy"}),
        (400, {"message": "The response was filtered due to the prompt triggering the content management policy."}),
        (400, {"message": "Output blocked by content filtering policy"}),
        (422, {"message": "Your request was rejected by our safety system."}),
        (500, {"message": "ContentPolicyViolationError: not allowed"}),
        (None, {"message": "Blocked by a guardrail."}),
    ],
)
def test_a_content_filter_in_any_wording_is_a_refusal(status, said):
    assert from_error(status, said, {}).finish == "refusal"


@pytest.mark.parametrize(
    ("status", "said"),
    [(503, "moderation is overloaded"), (403, "Suspended for a policy violation"), (400, "Unknown safety_settings")],
)
def test_a_fault_of_the_filter_or_the_account_is_none(status, said):
    with pytest.raises((Transient, UserError)):
        from_error(status, said, {})


def test_a_judge_that_only_refuses_is_stopped_early(server, store):
    server.script = lambda _: Ended("refusal")
    with pytest.raises(UserError, match="first 20 items .* refused"):
        ask_all(server.judge(concurrency=1), store, map(str, range(100)))
    assert len(server.seen) == 20


def stream(*events):
    text = "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events)
    return Raw(200, f": keep-alive\n\n{text}", {"Content-Type": "text/event-stream"})


def test_a_stream_is_read_unless_it_broke_off(server, store):
    pieces = [{"model": "m", "choices": [{"delta": {"content": text}}]} for text in ('{"answer": ', '"red"}')]
    ending = [{"choices": [{"delta": {}, "finish_reason": "stop"}]}, {"choices": [], "usage": PLAIN}]
    server.script = lambda _: stream(*pieces, *(ending if len(server.seen) > 1 else []))
    [verdict] = ask_all(server.judge(), store, "a")
    assert (verdict.value, verdict.request.model, verdict.request.output_tokens, len(server.seen)) == (
        "red",
        "m",
        50,
        2,
    )
    output = [{"type": "message", "content": [{"type": "output_text", "text": '{"answer": "blue"}'}]}]
    server.script = lambda _: stream({"type": "response.completed", "response": {"output": output}})
    assert ask_all(server.judge("openai-responses"), store, "a")[0].value == "blue"


@pytest.mark.parametrize(
    ("provider", "event"), [("anthropic", {"type": "message_start"}), ("gemini", {"candidates": []})]
)
def test_a_stream_that_is_not_read_gets_one_message(server, store, provider, event):
    server.script = lambda _: stream(event)
    with pytest.raises(UserError, match="streaming"):
        ask_all(server.judge(provider), store, "a")
    assert len(server.seen) == 1
