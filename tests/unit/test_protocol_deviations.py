"""A scorecard is valid for the leaderboard only if wording, judge, cases and the generator's prompts were verified."""

import csv
import json
import shutil
from collections import defaultdict
from dataclasses import astuple

import pytest

import paper_scripts
from clips import video
from harness import SAMPLES, needs_samples
from judging import qa_case, videoscience_config
from paper_scripts import judged, write_scripts
from scripted_server import Ended
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.listing import checksum_of
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import CheckReport
from worldgauge.benchmarks.worldreasonbench import listing, paper
from worldgauge.benchmarks.worldreasonbench.evaluate import evaluate
from worldgauge.benchmarks.worldreasonbench.repository import CASE_CHECKSUMS
from worldgauge.io.records import read_record
from worldgauge.scoring.aggregate import scorecard_of
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.settings.section import merged
from worldgauge.stages.check import check_clips

REASON, DIFFICULT = BENCHMARKS["worldreasonbench"], "video_prompt_difficult"
CASES = [qa_case(name, video_prompt_difficult=f"Hard {name}") for name in ("1", "2")]


@pytest.fixture
def published(tmp_path, monkeypatch, server):
    """A config on which everything is as in the paper, had that two cases."""
    monkeypatch.chdir(tmp_path)
    write_scripts(tmp_path, REASON.target, monkeypatch)
    (tmp_path / "qa.json").write_text(json.dumps(CASES))
    for seed, case in enumerate(CASES):
        video(tmp_path / f"videos/{DIFFICULT}/{case['id']}.mp4", seed=seed)
    server.script = paper_scripts.well_behaved
    config = {
        "generators": {"gen": {REASON.target: "videos"}},
        REASON.target: {"qa": "qa.json", "protocols": ["qa"]},
        "judge": server.judge(model="Qwen/Qwen3.5-27B"),
    }
    cases = REASON.listing(validate(config)).cases.values()
    monkeypatch.setattr(listing, "RELEASED_CASES", len(CASES))
    monkeypatch.setitem(
        CASE_CHECKSUMS, "cases", checksum_of([c.id, c.category, c.prompt, c.other_prompts] for c in cases)
    )
    questions = [[paper.case_as_json(case, each), astuple(each)] for case in cases for each in case.questions]
    monkeypatch.setitem(CASE_CHECKSUMS, "questions", checksum_of(questions))
    return config


def card_of(folder, config):
    judge = judged(folder, config, REASON.target)
    check_clips(validate(config), REASON, [folder / "shard.json"], folder / "check.json", {})
    outputs = defaultdict(lambda: folder / "other", evaluation=folder / "evaluation.json")
    evaluate(["qa"], folder / "clips.json", folder / "check.json", judge, outputs)
    return scorecard_of(REASON.metric_set, "gen", read_record(outputs["evaluation"], Evaluation))


def only_deviation(folder, config):
    card = card_of(folder, config)
    assert not card.leaderboard_valid and not card.official_benchmark_verified
    [deviation] = card.deviations
    return deviation


def test_the_papers_protocol_is_valid_without_a_key_and_with_keys_that_repeat_it(tmp_path, published):
    card = card_of(tmp_path, published)
    assert card.leaderboard_valid and (card.provenance.protocol, card.provenance.prompt_field) == ("paper", DIFFICULT)
    assert "protocol: paper" in read_record(tmp_path / "check.json", CheckReport).summary
    same = {"judge": {"fps": 4, "tries": 1, "media": "video"}, REASON.target: {"answer_max_tokens": 400}}
    assert card_of(tmp_path, merged(published, same)).leaderboard_valid
    (tmp_path / f"videos/{DIFFICULT}/2.mp4").unlink()
    card = card_of(tmp_path, published)
    assert card.official_benchmark_verified and not card.leaderboard_valid


@pytest.mark.parametrize(
    ("section", "keys", "said"),
    [
        ("judge", {"model": "Qwen/Qwen3.5-9B"}, "not the paper's Qwen3.5-27B"),
        ("judge", {"media": "frames"}, "sent frames"),
        ("judge", {"tries": 3}, "judge.tries"),
        ("judge", {"fps": 2}, "judge.fps"),
        ("judge", {"temperature": 0.5}, "judge.temperature"),
        ("judge", {"max_side": 512}, "judge.max_side"),
        (REASON.target, {"answer_max_tokens": 8192}, "answer_max_tokens is set to 8192"),
        (REASON.target, {"unreadable": "unscored"}, "unreadable is set to unscored"),
        (REASON.target, {"qa_mode": "binary"}, "binary"),
        (REASON.target, {"limit": 1}, "1 case(s) are expected"),
        (REASON.target, {"prompts": {"grade_system": "own.txt"}}, "grade_system are the user's own"),
    ],
)
def test_a_key_that_the_user_sets_is_a_deviation(tmp_path, published, section, keys, said):
    (tmp_path / "own.txt").write_text("[grade_system]")
    assert said in only_deviation(tmp_path, merged(published, {section: keys}))


def test_a_copy_of_the_built_in_prompts_is_not_the_papers(tmp_path, published, server):
    server.script = lambda _: 'Final JSON: {"answer": "yes", "score": 1}'
    built_in = merged(published, {REASON.target: {"protocol": "builtin"}, "judge": {"media": "video"}})
    assert "own wording" in only_deviation(tmp_path, built_in)
    files = {name: str(REASON.judging.prompts(validate({})).files[name]) for name in ("answer_open", "grade")}
    assert "user's own" in only_deviation(tmp_path, merged(published, {REASON.target: {"prompts": files}}))


def test_replies_from_another_model_are_not_the_papers_judges(tmp_path, published, server):
    server.model = "Qwen3.5-4B"
    assert "replies name Qwen3.5-4B" in only_deviation(tmp_path, published)


def test_mostly_unreadable_answers_are_no_valid_score(tmp_path, published, server):
    server.script = lambda seen: Ended("length", "Hm") if seen.media else paper_scripts.well_behaved(seen)
    assert only_deviation(tmp_path, published).startswith("8 of 8 question(s) had an unreadable")


def test_the_right_number_of_other_cases_is_a_deviation_and_their_order_is_none(tmp_path, published):
    (tmp_path / "qa.json").write_text(json.dumps(CASES[::-1], indent=4))
    assert card_of(tmp_path, published).leaderboard_valid
    (tmp_path / "qa.json").write_text(json.dumps(CASES).replace("SECRET-TRUTH", "Anything", 1))
    assert only_deviation(tmp_path, published) == "The questions are not those that the authors published."


def test_inputs_lists_the_published_prompts_where_the_cases_have_them(tmp_path, published):
    def listed(**section):
        settings = validate(merged(published, {REASON.target: section}))
        first = REASON.generator_inputs.videos_to_make(settings, REASON.listing(settings)).videos[0]
        return first.prompt, first.output

    assert listed() == ("Hard 1", f"{DIFFICULT}/World-Knowledge/1.mp4")
    assert listed(prompt_field="video_prompt") == ("Prompt of 1", "World-Knowledge/1.mp4")
    (tmp_path / "qa.json").write_text(json.dumps([qa_case("1")]))
    assert listed() == ("Prompt of 1", "World-Knowledge/1.mp4")


def test_videos_of_the_plain_prompts_score_but_never_pass_for_the_published_or_fill_their_gaps(tmp_path, published):
    shutil.move(tmp_path / f"videos/{DIFFICULT}/2.mp4", tmp_path / "videos")
    assert card_of(tmp_path, published).coverage.missing == ["2"]
    assert "the 1 outside such a folder" in " ".join(REASON.listing(validate(published)).notes)
    shutil.move(tmp_path / f"videos/{DIFFICULT}/1.mp4", tmp_path / "videos")
    for section in ({}, {"prompt_field": DIFFICULT}):
        config = merged(published, {REASON.target: section})
        assert "made from video_prompt." in only_deviation(tmp_path, config)
        card = card_of(tmp_path, config)
        assert (card.coverage.scored, card.provenance.prompt_field) == (2, "video_prompt")


def test_a_retired_judge_is_named_once(tmp_path, monkeypatch, server):
    write_scripts(tmp_path, "videoscience", monkeypatch)
    server.script = paper_scripts.well_behaved
    config = videoscience_config(tmp_path, ["1"], prompts=1) | {"judge": server.judge("openai-responses", model="new")}
    said = "The judge is new. The paper's judge, gpt-5-pro, was retired on 2026-12-11."
    assert judged(tmp_path, config, "videoscience").description.deviations == [said]


@needs_samples
def test_videosciences_released_prompts_are_recognised(tmp_path):
    def deviations(table):
        return BENCHMARKS["videoscience"].listing(validate({"videoscience": {"experiments": str(table)}})).deviations

    released = SAMPLES / "videoscience/data_filtered.jsonl"
    assert not deviations(released)
    (tmp_path / "edited.jsonl").write_bytes(released.read_bytes().replace(b" the ", b" a ", 1))
    assert "not those that the authors published" in deviations(tmp_path / "edited.jsonl")[0].text


@needs_samples
def test_memobenchs_clips_and_questions_are_recognised(tmp_path):
    for folder in ("sam3_metadata", "vqa_questions"):
        shutil.copytree(SAMPLES / "memobench/data" / folder, tmp_path / folder, copy_function=shutil.copyfile)
    for split, header in {"real": "id,exit,reenter", "synthetic": "video_folder,exits,re-enter"}.items():
        rows = csv.DictReader((tmp_path / f"sam3_metadata/{split}_metadata.csv").open(encoding="utf-8"))
        names = [f"{row['scene']}_{row['video_id']:0>3}" if split == "synthetic" else row["video_id"] for row in rows]
        (tmp_path / split).mkdir()
        (tmp_path / split / f"{split.title()}_ExitReenter.csv").write_text(
            "\n".join([header, *(f"{n},2,4" for n in names)])
        )
    settings = validate({"memobench": {"data": str(tmp_path)}})
    assert not BENCHMARKS["memobench"].listing(settings).deviations
    bank = tmp_path / "vqa_questions/Barnyard-1-questions.csv"
    bank.write_bytes(bank.read_bytes().replace(b"Does ", b"Did "))
    [deviation] = BENCHMARKS["memobench"].listing(settings).deviations
    assert deviation.text == "The VQA questions are not those that the authors published."
