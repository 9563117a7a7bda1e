from typing import Any

from worldgauge.stages.audit_judge import AuditFiles, audit
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        output = snakemake.output
        files = AuditFiles(
            path(output.record),
            path(output.answers),
            path(output.summary),
            path(output.clips),
            path(snakemake.log.server),
        )
        audit(settings, snakemake.params.targets, files, snakemake.threads, snakemake.resources.gpu)
