from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.workflow.comparison_check import check_comparison
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        check_comparison(settings, BENCHMARKS[snakemake.params.target], snakemake.params.uses_conda)
