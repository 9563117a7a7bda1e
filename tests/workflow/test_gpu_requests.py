"""What a run asks of Slurm, through the real executor plugin, and how many GPU jobs one machine runs at once."""

import os
import shlex

import pytest

from harness import ROOT, Project
from judging import videoscience_config

# It writes down what it was asked for and refuses, which ends the run.
SBATCH = '#!/bin/sh\necho "$@" >>"$(dirname "$0")/asked"\nexit 1\n'
# Four GPU jobs beside ours, each of which counts those that run with it.
COUNTING_JOBS = f"""
include: "{ROOT}/Snakefile"

rule count_all:
    input: expand("{{job}}.count", job=range(4)), "results/inputs/videoscience.csv"

rule count:
    output: "{{job}}.count"
    resources: gpu=1
    shell: "touch {{output}}.running; sleep 2; echo *.running | wc -w >{{output}}; rm {{output}}.running"
"""


def asked_of_slurm(folder, target, judge):
    (programs := folder / "bin").mkdir()
    for name, text in {
        "sbatch": SBATCH,
        **dict.fromkeys(["sinfo", "squeue", "sacct", "scontrol"], "#!/bin/sh\n"),
    }.items():
        (programs / name).write_text(text)
        (programs / name).chmod(0o755)
    config = videoscience_config(folder) | {"judge": judge, "backbones": {"device": "cpu"}}
    project = Project(folder, config, env={"PATH": f"{programs}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": ""})
    if target != "audit":
        project.run("check")
    project.run(target, "--profile", str(ROOT / "profiles/slurm"), "--retries", "0", fails=True)
    [call] = (programs / "asked").read_text().splitlines()
    return {
        word for word in shlex.split(call.partition("--wrap")[0]) if word.startswith(("--gpus", "--cpus", "--nodes"))
    }


@pytest.mark.parametrize(
    ("target", "flags", "expected"),
    [
        ("videoscience_score", "--tensor-parallel-size 2", {"--gpus=2", "--nodes=1", "--cpus-per-task=8"}),
        ("audit", "--tensor-parallel-size 4", {"--gpus=4", "--nodes=1", "--cpus-per-task=12"}),
        ("audit", "", {"--nodes=1", "--cpus-per-task=2"}),
    ],
)
def test_a_served_judge_gets_its_gpus_on_one_node_with_enough_cpus(tmp_path, target, flags, expected):
    assert asked_of_slurm(tmp_path, target, {"serve": f"vllm serve mine --port {{port}} {flags}"}) == expected


@pytest.mark.parametrize(("flags", "most"), [(["-j", "4"], 2), (["-j", "4", "--resources", "gpu=3"], 3)])
def test_one_machine_runs_as_many_gpu_jobs_as_it_has_gpus(tmp_path, flags, most):
    (tmp_path / "Snakefile").write_text(COUNTING_JOBS)
    project = Project(tmp_path, videoscience_config(tmp_path), home=tmp_path, env={"CUDA_VISIBLE_DEVICES": "0,1"})
    project.run("count_all", "--profile", str(ROOT / "profiles/gpu"), *flags)
    assert max(int(path.read_text()) for path in tmp_path.glob("*.count")) == most
