from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.leaderboard.table_writers import write_forms
from worldgauge.report.shared_tables import agreement_table
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        table = agreement_table(BENCHMARKS[snakemake.wildcards.target].metric_set, path(snakemake.input.agreement))
        write_forms(table, paths(snakemake.output.forms), label=f"{snakemake.wildcards.target}_agreement")
