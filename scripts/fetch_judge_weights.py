from typing import Any

from worldgauge.stages.weight_files import fetch_judge_weights
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        params, output = snakemake.params, path(snakemake.output.weights)
        fetch_judge_weights(settings, params.target, params.name, params.uses_conda, output)
