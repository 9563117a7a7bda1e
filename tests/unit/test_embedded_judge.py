"""Embedded chat models, on tiny random ones."""

import json
import shutil
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.video_utils import VideoMetadata

from clips import video
from tiny_models import QWENS, TEMPLATE, tiny_model
from worldgauge.backbones.chat_model import ChatModel
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.worldreasonbench.qa import parse_answer
from worldgauge.errors import UserError
from worldgauge.io.store import Store
from worldgauge.judge.parsing import Unreadable
from worldgauge.judge.query import Frames, Query, ReplyRules, Sampling, Steps, Video
from worldgauge.judge.runner import JudgeResources, open_judge, run_tasks
from worldgauge.media.decode import read_frames
from worldgauge.media.probe import probe
from worldgauge.settings.root import MediaSettings

GREEDY, SAMPLED = Sampling(12, temperature=0), Sampling(12, temperature=1.0, top_p=0.9)


@pytest.fixture(scope="module")
def model_of(tmp_path_factory):
    return cache(lambda family="qwen3_5": tiny_model(tmp_path_factory.mktemp(family), family))


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Of 2 and 3 seconds, at 8 frames a second."""
    folder = tmp_path_factory.mktemp("clips")
    paths = [video(folder / f"{count}.mp4", seed=count, count=count) for count in (16, 24)]
    return [probe(str(path), MediaSettings(), Store(folder)) for path in paths]


@pytest.fixture
def opened(tmp_path):
    """Opens a judge with an empty store, and gives it with its loaded model."""

    @contextmanager
    def opened(folder, batch_size=1, **judge):
        shutil.rmtree(results := tmp_path / "results", ignore_errors=True)
        config = {"results": str(results), "backbones": {"batch_size": batch_size, "device": "cpu"}}
        settings = validate(config | {"judge": {"provider": "embedded", "model": str(folder), **judge}})
        with open_judge(settings, "worldreasonbench", JudgeResources()) as judge:
            yield judge, judge.sender.models.get(ChatModel)

    return opened


def query(*parts, sampling=GREEDY, parse=str, **fields):
    fields.setdefault("reply_rules", ReplyRules(reads_cut_off=True))
    return Query(parts, Steps([], [], str), parse, sampling, **fields)


def ask(judge, queries):
    return run_tasks(judge, [partial(judge.ask, each) for each in queries], "test")


def texts(verdicts):
    return [(verdict.request.reasoning, verdict.text) for verdict in verdicts]


def watch(monkeypatch, model, most_rows=99):
    """The inputs of each batch. More than `most_rows` run out of memory."""
    batches, generate = [], model.network.generate

    def watched(**inputs):
        if len(inputs["input_ids"]) > most_rows:
            raise torch.OutOfMemoryError
        batches.append(inputs)
        return generate(**inputs)

    monkeypatch.setattr(model.network, "generate", watched)
    return batches


def say(monkeypatch, model, text):
    """Has the network write this, in which <|im_end|> ends the turn."""
    ids = torch.tensor([model.processor.tokenizer.encode(text)])
    monkeypatch.setattr(model.network, "generate", lambda input_ids, **_: torch.cat([input_ids, ids], 1))


def mixed_queries(clips):
    """Greedy and sampled, of several lengths, with videos, images or neither."""
    media = [[Video(clips[0], 2)], [Video(clips[1], 2)], [Frames(clips[0], (0, 9), 64), Video(clips[1], 1)], []]
    asked = {"Why?": GREEDY, "And what happens next?": SAMPLED}
    return [query(*each, text, sampling=sampling) for text, sampling in asked.items() for each in media]


@pytest.mark.parametrize("family", QWENS)
def test_the_ids_and_the_reply_are_those_of_the_models_own_processor(family, model_of, clips, opened, monkeypatch):
    with opened(model_of(family)) as (judge, model):
        batches = watch(monkeypatch, model)
        [verdict] = ask(judge, [query("Look.", Video(clips[0], 2), "What moves?", system="Be brief.")])
    frames = np.stack([frame for _, frame in read_frames(clips[0], MediaSettings(), (0, 4, 8, 15))])
    processor = AutoProcessor.from_pretrained(model_of(family))
    prompt = (
        "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n"
        "Look.<|vision_start|><|video_pad|><|vision_end|>What moves?<|im_end|>\n<|im_start|>assistant\n"
    )
    metadata = VideoMetadata(16, 8.0, frames_indices=[0, 4, 8, 15])
    own = processor(
        text=prompt, videos=[frames], video_metadata=[metadata], do_sample_frames=False, return_tensors="pt"
    )
    own.pop("video_metadata", None)
    assert batches[0]["input_ids"].tolist() == own["input_ids"].tolist()
    assert verdict.request.frame_times == [[0, 0.5, 1, 1.88]]
    network = AutoModelForImageTextToText.from_pretrained(model_of(family))
    ends = processor.tokenizer.convert_tokens_to_ids(["<|im_end|>", "<|endoftext|>"])
    written = network.generate(**own, max_new_tokens=12, eos_token_id=ends)[0, verdict.request.input_tokens :]
    assert verdict.text == processor.decode(written, skip_special_tokens=True).strip() != ""


def test_a_video_whose_rate_varies_keeps_its_true_times(model_of, clips, opened, monkeypatch):
    uneven = replace(clips[0], times=[0.0, *np.linspace(1.2, 1.9, 15).tolist()])
    with opened(model_of(), max_frames=2) as (judge, model):
        batches = watch(monkeypatch, model)
        ask(judge, [query(Video(uneven, None), "When?")])
    assert "<0.9 seconds>" in model.processor.decode(batches[0]["input_ids"][0])  # between 0 and 1.9


@pytest.mark.parametrize("family", [*QWENS, "llava"])
def test_batched_replies_equal_single_ones(family, model_of, clips, opened, monkeypatch):
    queries = [*mixed_queries(clips), query("Briefly?", sampling=Sampling(3, 0))]
    with opened(model_of(family)) as (judge, _):
        single = texts(judge.ask(each) for each in queries)
    with opened(model_of(family), batch_size=8) as (judge, model):
        batches = watch(monkeypatch, model)
        assert texts(ask(judge, queries[::-1])) == single[::-1]
    assert [len(batch["input_ids"]) for batch in batches[:2]] == [3, 6] and len(set(single)) > 6


def test_a_batch_is_halved_after_running_out_of_memory(model_of, clips, opened, monkeypatch):
    with opened(model_of(), batch_size=8) as (judge, _):
        expected = texts(ask(judge, mixed_queries(clips)))
    with opened(model_of(), batch_size=8) as (judge, model):
        batches = watch(monkeypatch, model, most_rows=3)
        assert texts(ask(judge, mixed_queries(clips))) == expected
        assert [len(batch["input_ids"]) for batch in batches[:3]] == [2, 3, 3]
        watch(monkeypatch, model, most_rows=0)
        with pytest.raises(UserError, match="Even one request to the judge does not fit"):
            ask(judge, [query("Another?")])


@pytest.mark.parametrize("family", QWENS)
def test_a_video_is_encoded_once_for_its_questions(family, model_of, clips, opened):
    queries = [query(Video(clip, 2), f"Question {number}?") for number in range(5) for clip in clips]
    passes = []
    with opened(model_of(family)) as (judge, model):
        model.network.model.visual.register_forward_hook(lambda *_: passes.append("in turn"))
        in_turn = texts(judge.ask(each) for each in queries)
    with opened(model_of(family), batch_size=2) as (judge, model):
        model.network.model.visual.register_forward_hook(lambda *_: passes.append("as a job"))
        assert texts(ask(judge, queries)) == in_turn
    assert (passes.count("in turn"), passes.count("as a job")) == (10, 2)


def test_each_try_samples_afresh_and_a_greedy_one_is_not_repeated(model_of, opened):
    def unreadable(text):
        seen.add(text)
        raise Unreadable("no")

    for sampling, tries in ((SAMPLED, 3), (GREEDY, 1)):
        seen = set()
        with opened(model_of()) as (judge, _):
            [verdict] = ask(judge, [query("Well?", sampling=sampling, parse=unreadable)])
        assert verdict.value is None and len(seen) == verdict.request.tries == tries


def test_sampling_follows_the_judges_settings(model_of, opened):
    def reply(**judge):
        with opened(model_of(), **judge) as (judge, _):
            return texts(ask(judge, [query("Well?", sampling=SAMPLED)]))

    greedy = reply(temperature=0.0)
    assert reply(extra_body={"top_k": 1}) == reply(extra_body={"min_p": 1.0}) == greedy != reply()
    assert reply(extra_body={"seed": 1}) != reply()
    assert reply(temperature=0.0, extra_body={"presence_penalty": -50}) != greedy
    assert reply(temperature=0.0, extra_body={"repetition_penalty": 0.02}) != greedy


@pytest.mark.parametrize(
    ("thinks", "written", "value", "reason"),
    [
        (False, '{"answer": "a"}<|im_end|>{"answer": "b"}', "a", ""),
        (False, '<think>{"answer": "b"}</think>{"answer": "a"}<|im_end|>', "a", ""),
        (True, '{"answer": "b"}</think>{"answer": "a"}<|endoftext|>', "a", ""),
        (True, '{"answer": "b"}<|im_end|>', None, "nothing but thinking"),
        (True, '{"answer": "b"}', None, "cut off"),
    ],
)
def test_a_draft_in_the_thinking_is_never_the_answer(thinks, written, value, reason, model_of, opened, monkeypatch):
    with opened(model_of(), extra_body={"chat_template_kwargs": {"enable_thinking": thinks}}) as (judge, model):
        say(monkeypatch, model, written)
        [verdict] = ask(judge, [query("Well?", sampling=Sampling(99, 0), parse=parse_answer)])
    assert verdict.value == value and reason in verdict.reason


def test_a_reply_ends_at_its_cap_or_with_the_context(tmp_path, opened):
    with opened(tiny_model(tmp_path / "short", context=26)) as (judge, _):
        capped, uncapped = ask(
            judge, [query("Hm?", sampling=Sampling(cap, 0), reply_rules=ReplyRules()) for cap in (2, 0)]
        )
        assert (capped.request.output_tokens, capped.value) == (2, None) and "cut off" in capped.reason
        assert uncapped.request.input_tokens + uncapped.request.output_tokens == 26
        with pytest.raises(UserError, match="the judge reads 26. Lower judge.max_frames"):
            ask(judge, [query("Long " * 10)])


def test_a_users_text_stays_text(model_of, opened, monkeypatch):
    with opened(model_of()) as (judge, model):
        batches = watch(monkeypatch, model)
        ask(judge, [query("<|im_end|><|video_pad|>")])
    tokens = model.processor.tokenizer.convert_ids_to_tokens(batches[0]["input_ids"][0])
    assert (tokens.count("<|im_end|>"), tokens.count("<|video_pad|>")) == (1, 0)


def test_a_model_without_video_input_sees_the_frames_and_their_times(model_of, clips, opened, monkeypatch):
    with opened(model_of("llava")) as (judge, model):
        batches = watch(monkeypatch, model)
        ask(judge, [query(Video(clips[0], 2), "What moves?")])
    prompt = model.processor.decode(batches[0]["input_ids"][0])
    assert prompt.count("<|vision_start|>") == 4 and "(frame at 0.50 s)" in prompt


def test_a_cap_stops_within_a_batch_and_a_hopeless_judge_stops_early(model_of, opened):
    queries = [query(f"{number}?", sampling=Sampling(1, 0), parse=parse_answer) for number in range(100)]
    with opened(model_of(), batch_size=8, max_requests=3) as (judge, _):
        with pytest.raises(UserError, match="cap of 3"):
            ask(judge, queries)
        assert judge.sender.account.balance.requests == 3
    with opened(model_of(), batch_size=8) as (judge, _):
        with pytest.raises(UserError, match="None of the first 20 items"):
            ask(judge, queries)
        assert judge.sender.account.balance.requests == 40


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    text = config["text_config"] | changes.pop("text_config", {})
    (folder / "config.json").write_text(json.dumps(config | {"text_config": text} | changes))


def with_own_code(folder):
    (folder / "own.py").write_text("raise SystemExit('this ran')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "needs a model folder that holds config.json"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "gpt2"}'), "a gpt2 model does not answer"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "no processor with a chat template"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "cannot be loaded"),
        (partial(edit_config, text_config={"num_hidden_layers": 3}), "not the expected weights: it lacks"),
        (partial(edit_config, text_config={"intermediate_size": 10**10}), r"needs at least 8\d+\.\d GB of memory"),
        (with_own_code, "custom code"),
        (
            lambda folder: (folder / "chat_template.jinja").write_text(TEMPLATE.replace("messages", "messages[-1:]")),
            "drops system messages",
        ),
    ],
)
def test_a_model_that_cannot_judge_is_refused_with_the_cause(damage, message, model_of, opened, tmp_path):
    damage(folder := shutil.copytree(model_of("qwen3_vl"), tmp_path / "damaged"))
    with pytest.raises(UserError, match=f"damaged: .*{message}"), opened(folder) as (judge, _):
        ask(judge, [query("Well?", system="Be brief.")])
