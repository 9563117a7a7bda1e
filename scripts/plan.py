from typing import Any

from worldgauge.generating.planning import beyond_the_plan
from worldgauge.stages.plan import plan
from worldgauge.workflow.job import job, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        clip_files = {target: paths(files) for target, files in snakemake.input.items()}
        feature_files = {target: paths(files) for target, files in snakemake.params.features.items()}
        text = plan(settings, snakemake.params.targets, clip_files, feature_files)
        settings.run_state().record_closing_words("\n".join([text, *beyond_the_plan(settings)]))
