from typing import Any

from worldgauge.io.outputs import write_text
from worldgauge.stages.judging import Inputs, SetUp, judge_together
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        inputs = {
            target: Inputs(paths(snakemake.input[target]), paths(snakemake.input[f"{target}_features"]))
            for target in snakemake.wildcards.targets.split("+")
        }
        params = snakemake.params
        set_up = SetUp(params.audited, path(params.audit_file), snakemake.resources.gpu, path(snakemake.log.server))
        judge_together(settings, snakemake.wildcards.role, inputs, set_up)
        write_text(path(snakemake.output.done), "")
