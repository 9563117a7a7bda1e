from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.report.second_judge import AgreementFiles, compare_judges
from worldgauge.workflow.job import job_without_settings, path, paths

snakemake: Any

if __name__ == "__main__":
    with job_without_settings(snakemake):
        both = zip(paths(snakemake.input.first), paths(snakemake.input.second), strict=True)
        output = snakemake.output
        files = AgreementFiles(
            path(output.agreement), path(output.ranks), path(output.differences), path(output.summary)
        )
        folders = dict(zip(snakemake.params.generators, both, strict=True))
        compare_judges(BENCHMARKS[snakemake.wildcards.target], folders, files)
