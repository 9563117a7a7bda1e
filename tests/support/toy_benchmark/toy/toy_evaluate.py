from worldgauge.benchmarks.toy.benchmark import evaluate

from worldgauge.workflow.job import job, path

with job(snakemake) as settings:
    evaluate(settings, path(snakemake.input.clips), path(snakemake.input.check), path(snakemake.output.evaluation))
