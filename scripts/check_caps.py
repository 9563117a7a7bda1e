from typing import Any

from worldgauge.io.outputs import write_text
from worldgauge.stages.judging import Inputs, require_caps
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        inputs = {
            target: Inputs(paths(snakemake.input[target]), paths(snakemake.input[f"{target}_features"]))
            for target in snakemake.wildcards.targets.split("+")
        }
        require_caps(settings, inputs, snakemake.params.audited, path(snakemake.params.audit_file))
        write_text(path(snakemake.output.done), "")
