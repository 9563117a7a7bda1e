from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.reporting.leaderboard import write_leaderboard
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        write_leaderboard(
            settings, BENCHMARKS[snakemake.params.target].scheme, snakemake.params.ranked, snakemake.params.generators
        )
