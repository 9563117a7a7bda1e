from typing import Any

from worldgauge.benchmarks.videoscience.evaluate import EvaluationInputs, EvaluationOutputs, evaluate
from worldgauge.workflow.job import job_without_settings, path, paths

snakemake: Any

if __name__ == "__main__":
    with job_without_settings(snakemake):
        inputs = EvaluationInputs(
            clips=path(snakemake.input.clips),
            check=path(snakemake.input.check),
            judge=path(snakemake.input.judge),
            weights=paths(snakemake.input.weights),
            evidence=paths(snakemake.input.evidence),
        )
        outputs = EvaluationOutputs(
            evaluation=path(snakemake.output.evaluation),
            rubric=path(snakemake.output.rubric),
            by_field=path(snakemake.output.by_field),
            judge_results=path(snakemake.output.judge_results),
            reports=path(snakemake.output.reports),
        )
        evaluate(inputs, outputs)
