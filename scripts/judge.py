from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.judging import judge_videos
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        judge_videos(settings, BENCHMARKS[snakemake.params.target], snakemake.input.shards, snakemake.threads)
