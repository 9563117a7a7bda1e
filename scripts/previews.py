from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.previews import make_previews
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        benchmark, shards = BENCHMARKS[snakemake.wildcards.target], paths(snakemake.input.shards)
        make_previews(
            settings, benchmark, shards, path(snakemake.output.folder), path(snakemake.output.index), snakemake.threads
        )
