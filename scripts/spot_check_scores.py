from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.spot_check import ScoreFiles, correct_scores
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        output = snakemake.output
        files = ScoreFiles(path(output.corrections), path(output.table), path(output.summary))
        judges = dict(zip(snakemake.params.generators, paths(snakemake.input.judges), strict=True))
        correct_scores(BENCHMARKS[snakemake.wildcards.target], path(snakemake.input.key), judges, files)
