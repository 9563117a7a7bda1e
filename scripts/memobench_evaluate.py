from typing import Any

from worldgauge.benchmarks.memobench.evaluate import Inputs, evaluate
from worldgauge.workflow.job import job, optional_path, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        inputs = Inputs(
            clips=path(snakemake.input.clips),
            check=path(snakemake.input.check),
            group_tables=paths(snakemake.input.tables),
            feature_versions=paths(snakemake.input.versions),
            weights=paths(snakemake.input.weights),
            judge=optional_path(snakemake.input.judge),
        )
        evaluate(
            settings,
            inputs,
            path(snakemake.output.evaluation),
            path(snakemake.output.per_clip),
            optional_path(snakemake.output.ors),
        )
