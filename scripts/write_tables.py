from typing import Any

from worldgauge.io.outputs import write_text
from worldgauge.io.records import from_json
from worldgauge.report.contents import Contents, as_text
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        contents = from_json(Contents, snakemake.params.contents, "params.contents")
        write_text(path(snakemake.output.contents), as_text(contents))
