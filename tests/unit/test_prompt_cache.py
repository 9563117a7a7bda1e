"""A video is paid for once: the order of its questions, what each provider is told, and the prices."""

import json
import threading
from dataclasses import replace
from functools import partial

import pytest

from caching_server import CachingServer
from clips import video
from judging import make_judge, worldreason_config
from scripted_server import Raw, well_behaved
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_shards
from worldgauge.benchmarks.worldreasonbench.qa import parse_answer
from worldgauge.errors import UserError
from worldgauge.judge.attachments import Attachments
from worldgauge.judge.cache import AnswerCache, answer_key
from worldgauge.judge.providers import load_provider
from worldgauge.judge.query import Frames, Query, Reply, Request, Sampling, Steps
from worldgauge.judge.responses import cache_tokens_in
from worldgauge.judge.runner import JudgeResources, run_tasks
from worldgauge.media.probe import probe
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings
from worldgauge.stages.judging import judge_generator
from worldgauge.stages.plan import plan
from worldgauge.stages.probing import probe_shard

GOOD = '{"answer": "red"}'
REASONING = BENCHMARKS["worldreasonbench"]


@pytest.fixture
def frames(tmp_path, store):
    clips = [probe(str(video(tmp_path / f"{seed}.mp4", seed=seed)), MediaSettings(), store) for seed in range(4)]
    return [Frames(clip, (0, 5), 64) for clip in clips]


def ask(config, store, videos, questions=3, shared_parts=1):
    judge = make_judge(config, store)
    queries = [
        Query(
            [shown, f"Question {number}?"], Steps([], [], str), parse_answer, Sampling(100), shared_parts=shared_parts
        )
        for shown in videos
        for number in range(questions)
    ]
    verdicts = run_tasks(judge, [partial(judge.ask, query) for query in queries], "test")
    assert [verdict.value for verdict in verdicts] == ["red"] * len(queries)
    return judge.sender.account.balance.spent


def test_first_questions_fill_every_slot_and_all_others_hit_the_cache(store, frames):
    all_in_flight = threading.Barrier(4, timeout=30)

    def script(seen):
        if len(server.answered) < 4 and tuple(seen.media) not in server.answered:
            all_in_flight.wait()
        return GOOD

    with CachingServer(script=script) as server:
        ask(server.judge(concurrency=4), store, frames, questions=9)
    assert len(server.seen) == 36 and server.share_of_full_price == pytest.approx((1 + 8 / 10) / 9)


def test_a_videos_other_questions_go_before_later_videos(store, frames):
    with CachingServer(script=lambda _: GOOD) as server:
        ask(server.judge(concurrency=1), store, frames)
    assert len({tuple(seen.media) for seen in server.seen[:3]}) == 1


def test_when_a_first_question_fails_another_takes_its_place(store, frames):
    with CachingServer(script=lambda _: Raw(500, {}) if len(server.seen) == 1 else GOOD, latency=0.02) as server:
        with pytest.raises(UserError, match="1 request.s. still failed"):
            ask(server.judge(retries=0), store, frames[:1], questions=4)
        assert len(server.seen) == 4 and server.share_of_full_price == pytest.approx((1 + 2 / 10) / 3)


def test_stored_answers_keep_their_keys(server, store, frames):
    server.script = lambda _: GOOD
    ask(server.judge(), store, frames, shared_parts=0)
    assert ask(server.judge(input_price=1, cached_input_price=0), store, frames).requests == 0


def test_enabling_a_served_judges_cache_keeps_its_answers(store):
    request, command = Request("m", ["Hello?"], (), Sampling(10)), "vllm serve m --port {port}"
    plain = JudgeSettings(serve=command)
    AnswerCache(plain, store, "").put(answer_key(plain, request, 0), 10, [], Reply("Hi"))
    for flag, is_kept in {"--enable-prefix-caching": True, "--quantization fp8": False}.items():
        assert bool(AnswerCache(JudgeSettings(serve=f"{command} {flag}"), store, "").find(request, 0, 10)) == is_kept


@pytest.mark.parametrize("shared_parts", [0, 1])
def test_anthropic_is_told_where_the_video_ends_only_if_it_is_asked_about_again(server, store, frames, shared_parts):
    server.script = lambda _: GOOD
    ask(server.judge("anthropic"), store, frames[:1], shared_parts=shared_parts)
    for seen in server.seen:
        marked = [place for place, block in enumerate(seen.body["messages"][0]["content"]) if "cache_control" in block]
        assert marked == [3] * shared_parts


@pytest.mark.parametrize("provider", ["openai", "openai-responses"])
@pytest.mark.parametrize(
    ("model", "is_marked"), [("gpt-4o", False), ("gpt-5.4", False), ("gpt-5.6", True), ("gpt-6-luna", True)]
)
def test_openai_gets_one_key_for_each_video(monkeypatch, frames, provider, model, is_marked):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    own = load_provider(JudgeSettings(provider=provider, model=model), None)
    first = Request(model, [frames[0], "One?"], (), Sampling(10), shared_parts=1)
    requests = [first, replace(first, parts=[frames[0], "Two?"]), replace(first, parts=[frames[1], "One?"])]
    bodies = [own.body(each, Attachments(MediaSettings(), 1).encode(each.parts)) for each in requests]
    assert bodies[0]["prompt_cache_key"] == bodies[1]["prompt_cache_key"] != bodies[2]["prompt_cache_key"]
    [message] = bodies[0].get("messages") or bodies[0]["input"]
    assert ["prompt_cache_breakpoint" in block for block in message["content"]] == [False] * 3 + [is_marked, False]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            {"usage": {"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 2}}},
            (4, 2),
        ),
        ({"usage": {"input_tokens": 9, "input_tokens_details": {"cached_tokens": 4}}}, (4, 0)),
        ({"usage": {"input_tokens": 1, "cache_read_input_tokens": 4, "cache_creation_input_tokens": 2}}, (4, 2)),
        ({"usageMetadata": {"promptTokenCount": 9, "cachedContentTokenCount": 4}}, (4, 0)),
        ({"usage": {"prompt_tokens_details": None, "cached_tokens": "many"}}, (0, 0)),
    ],
)
def test_cached_tokens_are_read_under_each_services_names(body, expected):
    assert cache_tokens_in(body) == expected


def test_the_caps_count_cached_tokens_at_their_own_price(tmp_path, store, frames):
    """A request has 240 tokens, of which its video has 140."""
    prices = {"input_price": 1000, "output_price": 0, "max_cost": 0.6}
    with CachingServer(script=lambda _: GOOD) as server:
        spent = ask(server.judge(**prices, cached_input_price=100), store, frames[:1])
        assert spent.cost == pytest.approx(0.24 + 2 * 0.114)
        with pytest.raises(UserError, match="would pass the cap"):
            ask(server.judge(**prices), store, frames[1:2])


def test_a_write_to_the_cache_costs_a_quarter_more(server, store, frames):
    usage = {"input_tokens": 100, "cache_creation_input_tokens": 400, "output_tokens": 1}
    server.script = lambda _: Raw(200, {"content": [{"type": "text", "text": GOOD}], "usage": usage})
    assert ask(server.judge("anthropic", input_price=1000), store, frames[:1], questions=1).cost == pytest.approx(0.6)


def test_a_cached_price_above_the_full_one_is_refused():
    judge = {"provider": "anthropic", "model": "m", "input_price": 1}
    assert JudgeSettings(**judge, cached_input_price=1).contradiction() is None
    assert "at least as high" in JudgeSettings(**judge, cached_input_price=2).contradiction()


@pytest.mark.parametrize("template", [None, "<question> <video>"])
def test_worldreasonbench_plans_and_pays_the_warm_price_where_the_video_comes_first(tmp_path, template):
    (tmp_path / "own.txt").write_text(f"{template} answer one question")
    prompts = {"answer_open": str(tmp_path / "own.txt")} if template else {}
    config = worldreason_config(tmp_path, protocols=["qa"], prompts=prompts) | {"results": str(tmp_path / "results")}
    with CachingServer(script=well_behaved) as server:
        judge = server.judge(input_price=1000, cached_input_price=100, output_price=0)
        settings = validate(config | {"judge": judge, "audit": False})
        probe_shard(settings, REASONING, "000", tmp_path / "shard.json", 1)
        read_shards([tmp_path / "shard.json"], REASONING.case_type).of_generator("gen").write(tmp_path / "gen.json")
        words = plan(settings, ["worldreasonbench"], {"worldreasonbench": [tmp_path / "gen.json"]}, {})
        assert ("cold, or" in words) == (template is None)
        judge_generator(
            settings, REASONING, tmp_path / "gen.json", JudgeFolder(tmp_path / "judge"), [], JudgeResources()
        )
    assert "prompt_cache" not in json.dumps([seen.body for seen in server.seen])  # a compatible server might refuse it
    assert template or server.share_of_full_price == pytest.approx((1 + 3 / 10) / 4)
