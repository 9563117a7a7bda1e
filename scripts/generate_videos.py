from typing import Any

from worldgauge.generating.generate import CommandResources, InputsTable, generate
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        signatures = snakemake.params.inputs
        tables = dict(
            zip(signatures, map(InputsTable, paths(snakemake.input.tables), signatures.values()), strict=True)
        )
        resources = CommandResources(
            cases_file=path(snakemake.log.cases),
            log_file=path(snakemake.log.command),
            gpus=snakemake.resources.gpu,
            environment=snakemake.params.environment,
        )
        generate(settings, snakemake.params.generator, tables, resources)
