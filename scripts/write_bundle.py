from typing import Any

from worldgauge.io.records import from_json
from worldgauge.report.bundle import write_bundle
from worldgauge.report.contents import Contents
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        contents = from_json(Contents, snakemake.params.contents, "params.contents")
        files = {name: paths(files) for name, files in snakemake.input.items()}
        write_bundle(settings, contents, files, path(snakemake.output.bundle))
