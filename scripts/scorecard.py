from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.scoring.scorecard import ScorecardFiles
from worldgauge.stages.scorecard_assembly import ScoreSources, make_scorecard
from worldgauge.workflow.job import job, optional_path, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        sources = ScoreSources(
            paths(snakemake.input.evaluations),
            optional_path(snakemake.input.imports),
            optional_path(snakemake.input.plugin_scores),
            optional_path(snakemake.input.audit),
            optional_path(snakemake.input.corrections),
        )
        files = ScorecardFiles(
            path(snakemake.output.scorecard), path(snakemake.output.metric_table), path(snakemake.output.samples)
        )
        benchmark = BENCHMARKS[snakemake.wildcards.target]
        make_scorecard(settings, benchmark, snakemake.params.generator, sources, files)
        benchmark.scorecards.write_extra_files(files.scorecard, paths(snakemake.output.get("extra_files", [])))
