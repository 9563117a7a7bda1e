"""The workflow as others build on it: with a benchmark of their own, as a module, and in a plain clone."""

import fcntl
import json
import shutil
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from clips import memobench_config, video
from harness import ROOT, Project, copy_of_checkout
from judging import videoscience_config
from tools.pin_envs import with_dependencies

PARENT = """
rule unrelated:
    output: touch("unrelated.txt")

module worldgauge:
    snakefile: {snakefile!r}
    config: config["scoring"]

use rule * from worldgauge as scoring_*

rule paper:
    input: "results/tables/videoscience.tex"
    output: "paper.tex"
    shell: "cp {{input}} {{output}}"
"""


def test_a_fourth_benchmark_needs_one_package_and_one_rule_file(tmp_path):
    home, toy = copy_of_checkout(tmp_path / "checkout"), ROOT / "tests/support/toy_benchmark"
    shutil.copytree(toy / "toy", home / "src/worldgauge/benchmarks/toy")
    shutil.copy(toy / "toy.smk", home / "rules")

    (tmp_path / "cases.csv").write_text("id,brightness\n1,100\n2,150\n")
    for generator, offset in {"far": 40, "near": 5}.items():
        for name, level in {"1": 100, "2": 160}.items():
            video(tmp_path / generator / f"{name}.mp4", [np.full((32, 32, 3), level + offset, np.uint8)] * 4)
    config = {"generators": {"far": {"toy": "far"}, "near": {"toy": "near"}}, "toy": {"cases": "cases.csv"}}
    project = Project(tmp_path, config, home)
    assert "ToyBench" in project.run()

    score = project.card("near", "toy")["metrics"]["per_metric"]["brightness_error"]
    assert score["raw_score"] == pytest.approx(10, abs=1.5) and "too few" in score["interval_reason"]
    ranks = {name: row["rank"] for name, row in project.rows("toy/leaderboard.csv", "Model").items()}
    assert ranks == {"near": "1", "far": "2"}
    assert rf"near & \textbf{{{score['raw_score']:.3f}}}" in (project.results / "tables/toy.tex").read_text()
    assert (project.results / "tables/figures/toy_scores.pdf").exists()
    methods = (project.results / "tables/methods.tex").read_text()
    assert methods.startswith("For ToyBench, we score far and near on 2 cases.\nWe set the tolerance to 0.\n")
    assert "cite" not in methods and not (project.results / "tables/methods.bib").read_text()
    assert "ToyBench" in (project.results / "report/index.html").read_text()
    assert len(list(project.results.glob("report/previews/toy-*/*.mp4"))) == 4

    config["toy"]["tolerance"] = 100  # which the rule does not list
    assert "toy/leaderboard.csv is older than these scores" in project.run("toy_score")
    assert project.card("near", "toy")["metrics"]["per_metric"]["brightness_error"]["raw_score"] == 0

    rules = (toy / "toy.smk").read_text()
    for right, wrong, said in [
        ('if_outdated("toy_evaluate")', 'if_outdated("scorecard")', 'must be if_outdated("toy_evaluate")'),
        ('logs / "', 'results / "', "needs a `log` under `logs`"),
        (rules, "", "no rule of rules/toy.smk has the output"),
    ]:
        (home / "rules/toy.smk").write_text(rules.replace(right, wrong))
        assert said in project.run("--dry-run", fails=True)


def test_as_a_module_it_locks_caps_each_run_afresh_and_sees_changes(tmp_path, server):
    (tmp_path / "Snakefile").write_text(PARENT.format(snakefile=str(ROOT / "Snakefile")))
    scoring = videoscience_config(tmp_path) | {"judge": server.judge(max_requests=1, concurrency=1)}
    project = Project(tmp_path, {"scoring": scoring | {"audit": False}}, home=tmp_path)
    assert "cap of 1 request(s)" in project.run("paper", fails=True)
    project.run("paper")
    assert len(server.seen) == 2 and "gen & " in (tmp_path / "paper.tex").read_text()

    shutil.rmtree(tmp_path / ".snakemake")
    scoring["judge"]["model"] = "another"
    assert "scoring_judge_videoscience" in project.run("paper", "--dry-run")
    with open(project.results / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run is writing" in project.run("scoring_videoscience", fails=True)
        project.run()  # the parent's own default target
    assert (tmp_path / "unrelated.txt").exists()


def test_a_plain_clone_plans_with_only_snakemake_and_the_documented_packages(tmp_path):
    documented = "snakemake numpy openpyxl xlrd"
    assert f"pip install {documented}" in (ROOT / "docs/snakemake.md").read_text()
    venv.create(tmp_path / "small")
    packages = next((tmp_path / "small").glob("lib/*/site-packages"))
    for name in with_dependencies(documented.split()):
        distribution = metadata.distribution(name)
        for top in {Path(file).parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(distribution.locate_file(top))
    python = str(tmp_path / "small/bin/python")
    assert (
        subprocess.run([python, "-c", "import worldgauge"], capture_output=True).returncode and python != sys.executable
    )

    home = copy_of_checkout(tmp_path / "clone")
    (home / "mine.py").write_text("import torch")
    config = memobench_config(tmp_path, metrics=["pixel", "identity", "memory"]) | {"plugins": ["mine.py"]}
    (home / "my.yaml").write_text(json.dumps(config))
    for arguments in ([], ["--configfile", "my.yaml"]):
        done = subprocess.run([python, "-m", "snakemake", "-n", *arguments], cwd=home, capture_output=True, text=True)
        assert done.returncode == 0 and "memobench_features" in done.stdout, done.stdout + done.stderr
