from typing import Any

from worldgauge.benchmarks.memobench.evaluate import Inputs, Outputs, evaluate
from worldgauge.workflow.job import job, optional_path, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        inputs = Inputs(
            clips=path(snakemake.input.clips),
            check=path(snakemake.input.check),
            group_tables=paths(snakemake.input.tables),
            features=paths(snakemake.input.features),
            weights=paths(snakemake.input.weights),
            judge=optional_path(snakemake.input.judge),
        )
        outputs = Outputs(
            evaluation=path(snakemake.output.evaluation),
            per_clip=path(snakemake.output.per_clip),
            ors=optional_path(snakemake.output.ors),
        )
        evaluate(settings, inputs, outputs)
