from typing import Any

from worldgauge.benchmarks.memobench.evaluate import write_group_table
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        write_group_table(
            settings,
            snakemake.wildcards.group,
            path(snakemake.input.clips),
            paths(snakemake.input.features),
            path(snakemake.output.table),
            path(snakemake.output.versions),
        )
