from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.benchmarks.worldreasonbench.judge_verdicts import write_judge_verdicts
from worldgauge.judge.runner import JudgeResources
from worldgauge.stages.judge_comparison import ask_compared_judge
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        benchmark = BENCHMARKS["worldreasonbench"]
        own = read_generator_clips(path(snakemake.input.clips), benchmark.case_type)
        resources = JudgeResources(snakemake.threads, weight_files=paths(snakemake.input.weights))
        gpus, server_log = snakemake.resources.gpu, path(snakemake.log.server)
        answers = ask_compared_judge(settings, benchmark, snakemake.params.name, own, resources, gpus, server_log)
        write_judge_verdicts(own, answers, {name: path(file) for name, file in snakemake.output.items()})
