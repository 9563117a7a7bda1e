from typing import Any

from worldgauge.benchmarks.contract import required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.leaderboard.table_writers import write_forms
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        table = required(BENCHMARKS[snakemake.wildcards.target].human_ratings).table(path(snakemake.input.ratings))
        write_forms(table, paths(snakemake.output.forms), label=f"{snakemake.wildcards.target}_people")
