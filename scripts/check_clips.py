from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.check import check_clips
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        check_clips(
            settings,
            BENCHMARKS[snakemake.wildcards.target],
            paths(snakemake.input.shards),
            path(snakemake.output.report),
            manifests={},
        )
