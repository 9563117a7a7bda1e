from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.plugins.scores import write_plugin_scores
from worldgauge.workflow.job import job_without_settings, path, paths

snakemake: Any

if __name__ == "__main__":
    with job_without_settings(snakemake):
        write_plugin_scores(
            BENCHMARKS[snakemake.wildcards.target],
            path(snakemake.input.metrics),
            path(snakemake.input.clips),
            paths(snakemake.input.features),
            path(snakemake.output.table),
            path(snakemake.output.scores),
        )
