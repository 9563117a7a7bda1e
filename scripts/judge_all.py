from typing import Any

from worldgauge.stages.judging import JudgingInputs, ask_ahead
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        files, params = {name: paths(own) for name, own in snakemake.input.items()}, snakemake.params
        inputs = JudgingInputs(snakemake.wildcards.targets.split("+"), files, params.audited, path(params.audit_file))
        ask_ahead(settings, snakemake.wildcards.role, inputs, snakemake.resources.gpu, path(snakemake.log.server))
