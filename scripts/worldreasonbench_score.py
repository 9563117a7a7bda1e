from typing import Any

from worldgauge.benchmarks.worldreasonbench.score import score
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        score(settings, snakemake.input.shards)
