from typing import Any

from worldgauge.outputs import write_text
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        write_text(path(snakemake.output.contents), "".join(f"{name}\n" for name in snakemake.params.names))
