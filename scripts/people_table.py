from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        BENCHMARKS[snakemake.wildcards.target].people_table(path(snakemake.input.ratings)).write(
            paths(snakemake.output.forms), label=f"{snakemake.wildcards.target}_people"
        )
