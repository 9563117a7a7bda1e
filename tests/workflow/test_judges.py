"""The judged benchmarks from videos to scorecards, against a scripted server."""

import json
import signal
import time

import pytest

from clips import video
from harness import Project, read_rows
from importing import assert_imports_back
from judging import videoscience_config, worldreason_config, write_pairs
from scripted_server import RUBRIC, Ended, Raw, well_behaved
from worldgauge.settings.section import merged

KEY = "sk-not-a-real-key-0123456789"
READ_ONLY_HOME = {"HOME": "/proc/self", "XDG_CACHE_HOME": ""}


def test_videoscience_with_runs_references_checklists_and_failures(tmp_path, server):
    def script(seen):
        if "five dimensions" in seen.text and "Prompt 3" in seen.text:
            return Ended("refusal")
        if "five dimensions" in seen.text and "Prompt 2" in seen.text:
            return json.dumps({"scores": dict.fromkeys(RUBRIC, 2)})
        return well_behaved(seen)

    server.script = script
    config = videoscience_config(tmp_path, ["vid_001_run_1", "vid_001_run_2", "2", "3"], prompts=4)
    video(tmp_path / "references/vid_1_ref.mp4", seed=9, count=30)
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/checklist_002.json").write_text('{"immutability": ["The table stays."]}')
    config["videoscience"] |= {"reference_videos": "references", "checklists": "lists", "generate_checklists": True}
    project = Project(tmp_path, config | {"judge": server.judge("openai-responses", input_price=1, output_price=2)})

    assert "6 request(s) to scripted, 0 already answered" in project.run("plan")
    assert not server.seen
    project.run("videoscience")
    assert len(server.seen) == 6
    rubrics = {number: [s for s in server.seen if s.media and f"Prompt {number}" in s.text] for number in (1, 2)}
    assert [len(seen.media) for seen in rubrics[1] + rubrics[2]] == [24 + 12, 24 + 12, 24]
    assert "The water turns brown." in rubrics[1][0].text and "The table stays." in rubrics[2][0].text

    card = project.card("gen", "videoscience")
    first = 0.2 * 4 + 0.3 * 1 + 0.15 * 2 + 0.15 * 3 + 0.2 * 4
    assert card["metrics"]["leaderboard"]["videoscience_average"] == pytest.approx(((first + 2) / 2 - 1) / 3)
    failed = [{"id": "3", "reason": "run 1: the judge refused"}]
    assert card["coverage"] == {"expected": 4, "scored": 2, "missing": ["4"], "failed": failed, "unjudged": ["3"]}
    assert project.rows("videoscience/gen/metrics/by_field.csv", "field")["Chemistry"]["videoscience_average"] == "2.0"
    report = json.loads((project.results / "videoscience/gen/reports/vid_001/run_2/report.json").read_text())
    assert report["scores"]["overall"] == pytest.approx(first)
    assert_imports_back(
        project, "videoscience", "gen", "reports", "videoscience_judge_results.json", "raw_metric_table.jsonl"
    )
    assert "0 request(s) to scripted, 6 already answered" in project.run("plan")

    (tmp_path / "mine.txt").write_text("Rate <video> on five dimensions: <prompt> <expected_phenomenon>")
    project.config["videoscience"] |= {"prompts": {"rubric": "mine.txt"}, "max_images": 20, "runs": [1]}
    project.run("videoscience")
    assert sorted(len(seen.media) for seen in server.seen[6:]) == [20, 20, 30]
    assert (
        project.card("gen", "videoscience")["provenance"]["prompts"]["rubric"]
        != card["provenance"]["prompts"]["rubric"]
    )


@pytest.mark.slow
def test_worldreasonbench_qa_leaves_unreadable_replies_out_unless_asked(tmp_path, server):
    def script(seen):
        if "1-a-0 detail" in seen.text or ("1-a-1 detail" in seen.text and "Mark their" in seen.text):
            return "Hmm."
        return '{"score": 0}' if "1-a-0 temporal" in seen.text and "Mark their" in seen.text else well_behaved(seen)

    server.script = script
    project = Project(tmp_path, worldreason_config(tmp_path) | {"judge": server.judge()})
    project.run("worldreasonbench")
    assert not any("SECRET" in seen.text for seen in server.seen if seen.media)
    assert all("SECRET-TRUTH" in seen.text and seen.body["temperature"] == 0 for seen in server.seen if not seen.media)
    card, scores = project.card("gen", "worldreasonbench"), project.scores("gen", "worldreasonbench")
    assert (scores["qa_accuracy"], scores["dynamic_reasoning_score"]) == (pytest.approx(0.8333, abs=1.1e-4), 0.75)
    assert scores["score_pr"] == pytest.approx(scores["qa_accuracy"] ** 0.8 * 0.75**0.2)
    assert "fidelity_score" not in scores and card["details"]["questions"] == {"asked": 8, "scored": 6}
    assert scores["pointwise_score"] == pytest.approx(3.2 / 5)
    assert "1 of 4 questions unscored" in card["coverage"]["failed"][0]["reason"]
    parts = ("full_results.json", "summary.json", "video_scores.csv", "question_scores.csv", "pointwise_eval.jsonl")
    assert_imports_back(project, "worldreasonbench", "gen", *parts, "per_sample_scores.jsonl")

    project.config["strict"] = True
    assert "`strict` is set" in project.run("worldreasonbench", fails=True)
    project.config["worldreasonbench"]["unreadable"] = "reference"
    project.run("worldreasonbench")
    assert project.scores("gen", "worldreasonbench")["qa_accuracy"] == 0.625


@pytest.mark.slow
def test_binary_questions_and_agreement_with_people(tmp_path, server):
    def script(seen):
        score = {4: 5, 6: 3, 8: 3}.get(len(seen.media))  # the pairs' videos differ in length
        return json.dumps({"score": [score] * 3}) if "Score the video" in seen.text else well_behaved(seen)

    server.script = script
    options = {"qa_mode": "binary", "protocols": ["qa", "pointwise", "pairwise"], "rating_model": "rater"}
    config = worldreason_config(tmp_path, cases=1, pairs=write_pairs(tmp_path / "pairs"), **options)
    project = Project(tmp_path, config | {"judge": server.judge()})
    project.run("worldreasonbench")
    scores = project.scores("gen", "worldreasonbench")
    assert scores["qa_accuracy"] == 0.25
    assert (scores["pairwise_accuracy_with_ties"], scores["pairwise_accuracy_without_ties"]) == (0.75, 1)
    assert (scores["induced_pairwise_accuracy"], scores["pointwise_spearman"]) == (
        0.75,
        pytest.approx(0.8944, abs=1e-4),
    )
    assert {(seen.body["model"], seen.body["temperature"]) for seen in server.seen} == {("scripted", 0), ("rater", 0.1)}
    assert len(read_rows(project.results / "worldreasonbench/worldrewardbench/metrics/pairwise.csv")) == 4
    assert_imports_back(project, "worldreasonbench", "gen", "protocol_results.json")
    assert_imports_back(project, "worldreasonbench", "worldrewardbench", "pointwise_eval.induced_pairs.jsonl")


@pytest.mark.slow
def test_no_request_is_wasted_and_no_key_is_written(tmp_path, server):
    server.latency = 0.15
    server.script = lambda seen: f"You sent {seen.headers['authorization']}. {well_behaved(seen)}"
    config = merged(videoscience_config(tmp_path), worldreason_config(tmp_path, cases=6, protocols=["qa"]))
    judge = server.judge(concurrency=3, probe=True, max_requests=9, api_key_env="OPENAI_API_KEY")
    project = Project(tmp_path, config | {"judge": judge}, env={"OPENAI_API_KEY": KEY} | READ_ONLY_HOME)
    targets, needed = ("videoscience", "worldreasonbench"), 2 + 2 + 6 * 4 * 2  # the probe takes two

    assert "cap of 9 request(s)" in project.run(*targets, fails=True)
    assert len(server.seen) == 9
    del judge["max_requests"]
    for number, requests in ((signal.SIGTERM, 15), (signal.SIGKILL, 30)):
        process = project.start(*targets)
        while len(server.seen) < requests and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)  # to the run alone
        output, _ = process.communicate(timeout=120)  # which returns once its jobs have gone too
        assert process.returncode and ("interrupted" in output) == (number == signal.SIGTERM), output
        assert not (project.results / "worldreasonbench/gen/judge").exists()
    project.run(*targets)
    assert needed <= len(server.seen) <= needed + 3
    assert server.peak == 3

    made = len(server.seen)
    project.run(*targets, "--forceall")
    assert len(server.seen) == made and KEY in server.seen[0].headers["authorization"]
    written = [path for name in ("results", ".snakemake") for path in (tmp_path / name).rglob("*") if path.is_file()]
    assert written and not any(KEY.encode() in path.read_bytes() for path in written)


def test_an_item_that_always_fails_is_named_and_can_be_skipped(tmp_path, server):
    server.script = lambda seen: Raw(500, {}) if "Prompt 2" in seen.text else well_behaved(seen)
    project = Project(tmp_path, videoscience_config(tmp_path) | {"judge": server.judge(retries=0)})
    assert "This was for gen/2." in project.run("videoscience", fails=True)
    project.config["judge"]["skip"] = ["gen/2"]
    project.run("videoscience")
    assert (project.card("gen", "videoscience")["coverage"]["scored"], len(server.seen)) == (1, 2)
