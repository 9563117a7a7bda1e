"""What a run refuses by default: an assumed judge, a large bill, a secret in a file, and success without a verdict."""

import json

import pytest

from harness import Project
from judging import videoscience_config, worldreason_config
from scripted_server import Ended, well_behaved
from worldgauge.settings.section import merged

SECRET = "hunter2-hunter2"


def test_a_run_that_needs_a_judge_stops_before_any_work_and_others_go_on(tmp_path):
    project = Project(tmp_path, videoscience_config(tmp_path))
    output = project.run(fails=True)
    assert "videoscience needs a judge" in output and "provider: embedded" in output and "Traceback" not in output
    assert not (project.results / "videoscience").exists()
    project.run("check", "inputs")
    assert (project.results / "videoscience/check.txt").exists()


@pytest.mark.slow
def test_a_paid_judge_needs_a_cap_for_over_200_new_requests_of_the_whole_run(tmp_path, server):
    config = merged(videoscience_config(tmp_path), worldreason_config(tmp_path, cases=18, protocols=["qa"]))
    judge = server.judge(base_url="http://judge.invalid/v1", api_key_env="MINE", max_frames=2)
    env = {"http_proxy": server.url, "no_proxy": "", "MINE": SECRET}
    project = Project(tmp_path, config | {"judge": judge, "audit": True}, env=env)
    output = project.run(fails=True)
    assert "242 new requests" in output and "144 request(s) to scripted" in output and not server.seen
    assert "  max_requests: 300" in output
    project.run("videoscience_score")
    assert len(server.seen) == 2 + 48
    project.run("videoscience_score", "worldreasonbench_score")  # what is stored is not new
    assert project.card("gen", "worldreasonbench")["coverage"]["scored"] == 18


def test_refusing_every_item_is_a_failure_and_no_file_holds_a_secret(tmp_path, server):
    def holders():
        files = [path for name in ("results", ".snakemake") for path in (tmp_path / name).rglob("*") if path.is_file()]
        return [path for path in files if SECRET.encode() in path.read_bytes()]

    while_running = []
    server.script = lambda _: (while_running.extend(holders()), Ended("refusal"))[1]
    judge = server.judge(max_frames=2, concurrency=1, extra_body={"user": SECRET})
    project = Project(tmp_path, videoscience_config(tmp_path) | {"judge": judge})
    assert "no item of videoscience got a verdict" in project.run("videoscience_score", fails=True)
    assert [seen.body["user"] for seen in server.seen] == [SECRET] * 2 and not while_running + holders()


@pytest.mark.slow
def test_the_audit_runs_unasked_and_a_generator_whose_clips_are_refused_is_only_unscored(tmp_path, server):
    config = videoscience_config(tmp_path) | {"judge": server.judge(max_frames=2), "audit": None}
    videoscience_config(tmp_path / "rival", ["vid_002"])
    config["generators"]["rival"] = {"videoscience": "rival/science"}
    server.script = lambda seen: Ended("refusal") if "Prompt 2" in seen.text else well_behaved(seen)
    project = Project(tmp_path, config)
    assert "failed its audit" in project.run("videoscience_score")
    card = project.card("gen", "videoscience")
    assert not card["judge_audit"]["passed"] and card["provenance"]["judge"]["answered_by"] == ["scripted"]
    assert list(json.loads((project.results / "audit/audit.json").read_text())["benchmarks"]) == ["videoscience"]
