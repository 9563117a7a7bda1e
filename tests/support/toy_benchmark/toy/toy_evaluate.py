from worldgauge.benchmarks.toy.benchmark import evaluate

from worldgauge.workflow.job import job, path

with job(snakemake) as settings:
    given, made = snakemake.input, snakemake.output
    evaluate(settings, path(given.clips), path(given.check), path(made.evaluation), path(made.per_clip))
