from pathlib import Path
from typing import Any

from worldgauge.benchmarks.memobench.controls import make_controls
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        make_controls(settings, snakemake.input.shard, Path(snakemake.output[0]))
