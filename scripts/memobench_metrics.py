from typing import Any

from worldgauge.benchmarks.memobench.evaluate import write_group_tables
from worldgauge.workflow.job import job, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        tables = dict(zip(paths(snakemake.input.clips), paths(snakemake.output.tables), strict=True))
        write_group_tables(settings, snakemake.wildcards.group, paths(snakemake.input.features), tables)
