import json
import os
import re
import subprocess
import sys
import tarfile
import venv

import pytest
import yaml

from clips import memobench_config
from harness import ROOT, Project
from judging import videoscience_config, worldreason_config, write_pairs
from random_weights import write_weights
from worldgauge.benchmarks.config import validate
from worldgauge.workflow.launching import snakemake_arguments

KEY = "sk-not-a-real-key-0123456789"


def worldgauge(folder, *words, **env):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "GEMINI_"))}
    command = [sys.executable, "-m", "worldgauge", *map(str, words)]
    return subprocess.run(command, cwd=folder, env=inherited | env, capture_output=True, text=True)


def benchmark_run(folder, benchmark, *words, ok=True, **env):
    done = worldgauge(
        folder, "zoo", "benchmark-run", "--benchmark-id", benchmark, "--output-dir", "out", "--json", *words, **env
    )
    outcome = json.loads(done.stdout)
    assert (outcome["ok"], done.returncode) == (ok, int(not ok)), done.stderr
    assert (outcome["benchmark_id"], outcome["output_dir"]) == (benchmark, str(folder / "out"))
    assert outcome["scorecard_path"] == outcome["scorecard"]
    verdicts = {key: outcome[key] for key in ("artifacts", "official_benchmark_verified", "integration_evidence")}
    if not outcome["scorecard"]:
        assert not any(verdicts.values())
        return outcome
    card = json.loads((folder / "out/scorecard.json").read_text())
    assert verdicts == {key: card[key] for key in verdicts}
    assert all(
        os.path.dirname(path) == str(folder / "out") and os.path.exists(path) for path in card["artifacts"].values()
    )
    return outcome | {"card": card, "stderr": done.stderr}


def imported_modules(stderr):
    return {line.rpartition("|")[2].strip() for line in stderr.splitlines() if line.startswith("import time")}


def test_help_imports_nothing_heavy(tmp_path):
    done = worldgauge(tmp_path, "benchmark-run", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert "--official-results-path" in done.stdout and "argparse" in imported_modules(done.stderr)
    assert not imported_modules(done.stderr) & {"numpy", "pydantic", "snakemake"}


def test_init_writes_a_valid_config_even_with_every_line_switched_on_and_never_overwrites(tmp_path):
    assert worldgauge(tmp_path, "init").returncode == 0
    text = (tmp_path / "worldgauge.yaml").read_text()
    assert list(validate(yaml.safe_load(text)).generators) == ["my-model"]
    lines = [line.replace("# ", "", 1) if re.match(r" *# +(- )?[a-z_]+:", line) else line for line in text.splitlines()]
    assert validate(yaml.safe_load("\n".join(lines))).imports
    assert "already exists" in worldgauge(tmp_path, "init").stderr


def test_run_takes_a_target_after_the_config_in_any_encoding(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.yaml").write_text("results: résultats", encoding="utf-16")
    target, flag, copy, *rest = snakemake_arguments(["--configfile", "my.yaml", "check", "--profile=gpu", "-n"])
    assert (target, flag, rest) == ("check", "--configfile", ["--profile", str(ROOT / "profiles/gpu"), "-n"])
    assert json.loads((tmp_path / copy).read_text()) == {"results": "résultats"}
    assert "no.yaml: No such file" in worldgauge(tmp_path, "run", "--configfile", "no.yaml").stderr


@pytest.mark.slow
def test_an_import_loads_no_torch_and_a_failed_one_leaves_no_scorecard(tmp_path):
    (tmp_path / "board.csv").write_text("Model,PSNR\norg/a {1},14\nb,15\n")
    variables = {"WORLDFOUNDRY_MEMOBENCH_RESULTS_PATH": "board.csv", "PYTHONPROFILEIMPORTTIME": "1"}
    outcome = benchmark_run(
        tmp_path, "memobench", "--mode", "normalizer", "--result-model-id", "org/a {1}", "--workdir", "w", **variables
    )
    assert outcome["notes"][0].startswith("--workdir has no effect") and outcome["notes"][0] in outcome["stderr"]
    assert (outcome["card"]["generator"], outcome["metrics"]["gt_all_psnr"]) == ("org/a {1}", 0.14)
    modules = imported_modules(outcome["stderr"])
    assert "worldgauge.scoring.importing" in modules and "torch" not in modules
    outcome = benchmark_run(
        tmp_path, "memobench", "--official-results-path", "board.csv", "--model-name", "c", ok=False
    )
    assert "no model 'c'" in outcome["error"] and not (tmp_path / "out/scorecard.json").exists()


@pytest.mark.slow
def test_a_memobench_run_on_one_split(tmp_path):
    memobench_config(tmp_path)
    flags = [
        "--mode",
        "official-run",
        "--mode",
        "real",
        "--memobench-root",
        ".",
        "--generated-artifact-dir",
        "gen/Real",
    ]
    outcome = benchmark_run(tmp_path, "memobench", *flags, "--metrics", "gt_all_psnr", "--limit", 1, "--max-side", 64)
    assert outcome["coverage"]["expected"] == 1 and (tmp_path / "out/eval_real.csv").exists()
    assert "max_side is 64" in " ".join(outcome["card"]["deviations"])
    (tmp_path / "gen/Real/002.mp4").unlink()
    assert (
        "`strict` is set"
        in benchmark_run(tmp_path, "memobench", *flags, "--metrics", "pixel", "--strict", ok=False)["error"]
    )


@pytest.mark.slow
def test_files_of_an_earlier_run_with_other_flags_are_not_published_again(tmp_path):
    memobench_config(tmp_path)
    flags = ["--memobench-root", ".", "--generated-artifact-dir", "gen", "--preset", "portable", "--limit", 1]
    benchmark_run(tmp_path, "memobench", *flags, "--metrics", "pixel,motion")
    assert (tmp_path / "out/metrics/motion.csv").exists() and (tmp_path / "out/eval_both.csv").exists()
    for _ in range(2):  # the second has nothing to do
        benchmark_run(tmp_path, "memobench", *flags, "--metrics", "pixel", "--mode", "real")
        tables = {path.name for pattern in ("*.csv", "metrics/*") for path in (tmp_path / "out").glob(pattern)}
        assert tables == {"eval_real.csv", "manifest.csv", "pixel.csv"}


def test_a_videoscience_run_uses_the_responses_api(tmp_path, server):
    videoscience_config(tmp_path)
    flags = [
        "--experiments-csv",
        "experiments.csv",
        "--judge-provider",
        "openai",
        "--judge-max-runs",
        1,
        "--max-frames",
        3,
    ]
    flags += [
        "--evaluation-results-dir",
        "reports",
        "--env",
        f"OPENAI_BASE_URL={server.url}/v1",
        "--model-name",
        "mine",
    ]
    (tmp_path / "my.yaml").write_text("audit: false")
    flags += ["--configfile", "my.yaml"]
    benchmark_run(tmp_path, "videoscience-bench", *flags, WORLDFOUNDRY_GENERATED_ARTIFACT_DIR="science")
    assert (server.seen[-1].path, len(server.seen[-1].media)) == ("/v1/responses", 3)
    assert (tmp_path / "reports/gpt-6-luna/mine/vid_001/run_1/report.json").exists()


def test_a_worldreasonbench_run_hands_the_key_on_unwritten_and_can_be_timed_out(tmp_path, server):
    worldreason_config(tmp_path, cases=1)
    flags = [
        "--qa-json",
        "qa.json",
        "--generated-artifact-dir",
        "reason",
        "--pairs-json",
        write_pairs(tmp_path / "pairs"),
    ]
    flags += [
        "--base-url",
        f"{server.url}/v1",
        "--api-key",
        KEY,
        "--model",
        "asker",
        "--judge-model",
        "rater",
        "--video-fps",
        2,
    ]
    (tmp_path / "my.yaml").write_text("audit: false")
    flags += ["--configfile", "my.yaml"]
    assert "--timeout" in benchmark_run(tmp_path, "worldreasonbench", *flags, "--timeout", 0.5, ok=False)["error"]
    outcome = benchmark_run(tmp_path, "worldreasonbench", *flags)
    assert {"score_pr", "pointwise_score", "pairwise_accuracy_with_ties"} <= outcome["metrics"].keys()
    assert {seen.body["model"] for seen in server.seen} == {"asker", "rater"}
    assert {seen.body["mm_processor_kwargs"]["fps"] for seen in server.seen if seen.media} == {2}
    assert KEY in server.seen[-1].headers["authorization"]
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert (tmp_path / "out/pairwise_eval.jsonl").exists() and (tmp_path / "out/full_results.json").exists()


@pytest.mark.slow
def test_doctor_passes_what_works_and_fails_random_or_absent_weights(tmp_path):
    weights = write_weights(tmp_path, ["raft"]) | {"lpips": "absent.pth"}
    config = {"memobench": {"metrics": ["motion", "lpips"]}, "backbones": {"weights": weights}}
    (tmp_path / "my.yaml").write_text(json.dumps(config))
    done = worldgauge(tmp_path, "doctor", "--configfile", "my.yaml")
    assert done.returncode == 1 and "FAILED  raft: a shift" in done.stdout and "MISSING lpips" in done.stdout
    (tmp_path / "my.yaml").write_text("memobench: {metrics: [pixel, motion, camera, identity]}")
    done = worldgauge(tmp_path, "doctor", "--configfile", "my.yaml", "--preset", "portable")
    assert (done.returncode, done.stdout.count("\nok ")) == (0, 4), done.stdout


def test_a_missing_package_is_named_with_its_remedy(tmp_path):
    (tmp_path / "numba.py").write_text("raise ModuleNotFoundError(name='numba')")
    project = Project(tmp_path / "work", memobench_config(tmp_path, clips=1), env={"PYTHONPATH": str(tmp_path)})
    message = "The Python module numba is not installed. After an update"
    assert message in project.run("memobench", fails=True)
    done = worldgauge(project.folder, "doctor", "--configfile", "my.yaml", **project.env)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
def test_the_wheel_built_from_the_sdist_scores_a_clip_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        assert not any("/.venv/" in name or "/results/" in name and "README" not in name for name in sdist.getnames())
    venv.create(own := tmp_path / "venv")
    install = [sys.executable, "-m", "pip", "--python", own / "bin/python", "install", "--no-deps", "--no-index"]
    subprocess.run([*install, next(tmp_path.glob("*.whl"))], check=True, capture_output=True)
    # Lends the dependencies. A folder named in a .pth file has its own .pth files ignored, so not the checkout.
    next(own.glob("lib/*/site-packages")).joinpath("lent.pth").write_text(
        os.path.dirname(os.path.dirname(yaml.__file__))
    )
    (tmp_path / "my.yaml").write_text(json.dumps(memobench_config(tmp_path, clips=1)))
    done = subprocess.run(
        [own / "bin/worldgauge", "run", "--configfile", "my.yaml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert str(own) in done.stderr and str(ROOT / "src") not in done.stderr
    assert json.loads((tmp_path / "results/memobench/gen/scorecard.json").read_text())["coverage"]["scored"] == 1
