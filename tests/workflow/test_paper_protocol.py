"""From `data` to scorecards on the papers' protocols, for a new user with a short config."""

import io
import json
import os
import subprocess
import sys

import pytest
import yaml
from PIL import Image

import paper_scripts
from clips import video
from data_hosts import DataHosts
from frozen_inputs import TABLES, TARGETS, png
from harness import Project, copy_of_checkout, edit, read_rows
from judging import qa_case
from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES

CONFIG = """
generators:
  ours: {memobench: out/memobench, videoscience: out/videoscience, worldreasonbench: out/worldreasonbench}
memobench:
  data: MemoBench
  mode: synthetic
  metrics: [pixel, vqa]
videoscience: {experiments: prompts.jsonl}
worldreasonbench: {qa: WorldReasonBench, accept_terms: true}
"""


def publish(hosts, home):
    """Serves small stand-ins, and has the copy of the workflow in `home` expect them."""
    bank = TABLES["data/vqa_questions/Room-1-questions.csv"]
    contents = {
        "data/vqa_questions/failure-cases.csv": "scene,video_id,folder\nBarnyard,1,Barnyard_001\n",
        "data/vqa_questions/Barnyard-1-questions.csv": bank,
        "data/sam3_metadata/synthetic_metadata.csv": "scene,video_id,prompt\nBarnyard,1,A hen walks.\n",
        "data/sam3_metadata/real_metadata.csv": "video_id,prompt\n1,Tea is poured.\n",
        "data/database/data_filtered.jsonl": '{"vid": "7", "prompt": "Salt, ice.", "expected phenomenon": "It melts."}',
    }
    for number, category in enumerate(CATEGORIES):
        cases = json.dumps([qa_case(f"{number}-a-1", category=category, video_prompt_difficult=f"Hard {number}")])
        contents |= {f"data/data_with_qa_gemini/qa_{category}.json": cases, f"data/{category}_with_prompts.json": cases}
    for target in TARGETS:

        def pin(checksums, path, checksum, package=home / "src/worldgauge/benchmarks" / target):
            has_repository = (package / "repository.py").exists()
            scripts_file = "repository.py" if has_repository else "sources.py"
            edit(package / ("checksums.txt" if path.startswith("data/") else scripts_file), checksums[path], checksum)

        files = {path: text.encode() for path, text in contents.items()}
        hosts.publish(target, files | paper_scripts.scripts_of(target), pin)
    hosts.hub["tonyc54/MemoBench"] = {
        "Synthetic/Synthetic_ExitReenter.csv": b"video_folder,exits,re-enter\nBarnyard_001,2,4\n",
        **{f"Synthetic/Barnyard/Barnyard_001/RGB1/{index}.png": png(index) for index in range(6)},
    }
    Image.new("RGB", (32, 32)).save(image := io.BytesIO(), "PNG")
    images = {f"{category}/{number}-a-1.png": image.getvalue() for number, category in enumerate(CATEGORIES)}
    hosts.hub["WorldReasonBench/WorldReasonBench"] = images


@pytest.mark.slow
def test_a_short_config_leads_from_data_to_the_papers_protocols(tmp_path, server):
    server.script = paper_scripts.well_behaved
    with DataHosts() as hosts:
        publish(hosts, home := copy_of_checkout(tmp_path / "home"))
        config = yaml.safe_load(CONFIG) | {"judge": server.judge(), "download": hosts.settings, "audit": False}
        env = {"HF_ENDPOINT": hosts.url, "HF_HUB_OFFLINE": "0", "HF_HOME": str(tmp_path / "hub"), "HF_TOKEN": ""}
        project = Project(tmp_path / "work", config, home, env)
        project.run("data")
        project.run("inputs")
        for target in TARGETS:
            for seed, row in enumerate(read_rows(project.results / f"inputs/{target}.csv")):
                video(project.folder / "out" / target / row["output"], seed=seed)
        assert project.run("plan").count("    protocol: paper") == 3
        project.run(*(f"{target}_score" for target in TARGETS))
        assert all("protocol: paper" in (project.results / target / "check.txt").read_text() for target in TARGETS)
        assert {project.card("ours", target)["provenance"]["protocol"] for target in TARGETS} == {"paper"}
        assert project.scores("ours", "memobench")["physics_adherence"] == 1
        assert project.scores("ours", "videoscience")["phenomenon_congruency"] == pytest.approx(0.05)
        assert project.scores("ours", "worldreasonbench")["qa_accuracy"] == 1
        assert project.card("ours", "worldreasonbench")["provenance"]["prompt_field"] == "video_prompt_difficult"

        one = ["score", str(next(project.folder.glob("out/videoscience/*.mp4"))), "--prompt", "Ice.", "--expected", "X"]
        command = [sys.executable, "-m", "worldgauge", *one, "--configfile", "my.yaml", "--json"]
        in_copy = os.environ | {"PYTHONPATH": str(home / "src")}
        shown = json.loads(subprocess.check_output(command, cwd=project.folder, env=in_copy))["videoscience"]
        assert json.loads((project.folder / shown["scorecard"]).read_text())["provenance"]["protocol"] == "paper"

        (project.folder / "MemoBench/evaluation/vqa/llm-vqa.py").unlink()
        assert "llm-vqa.py is missing" in project.run("memobench_score", fails=True)
        asked, script = len(server.seen), project.folder / "WorldReasonBench/evaluation/eval_qa.py"
        edit(script, "Open:", "open:")
        assert "eval_qa.py fails its checksum" in project.run("worldreasonbench_score", fails=True)
        script.unlink()
        project.run("data")
    script.write_bytes(script.read_bytes().replace(b"\n", b"\r\n"))
    project.run("worldreasonbench_score")
    assert len(server.seen) == asked
