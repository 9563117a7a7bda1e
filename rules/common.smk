from worldgauge.workflow.paths import ANY_GENERATOR, any_of

results = project.results
logs = results / "logs"
timings = results / "logs/benchmarks"
# Each rule's first input. It reruns a job whose settings, code, inputs or outputs differ from those in its receipt.
if_outdated = this_run.if_outdated


wildcard_constraints:
    target=any_of(project.benchmarks),
    generator=ANY_GENERATOR,
    shard=r"\d+",


# One judge job at a time, concurrent inside, so that the caps hold on a cluster without distributed locks.
workflow.register_resource("judge_jobs", 1)


rule start_run:
    """Before any outdated job: make sure that no file of the user's is in the way."""
    input:
        this_run.requested_mark,
    output:
        touch(this_run.started_mark),
    log:
        this_run.started_mark.with_suffix(".log"),
    retries: 0
    priority: 100
    localrule: True
    conda:
        "../envs/tables.yaml"
    # Every core, so that no other job starts beside it.
    threads: 1024
    script:
        "../scripts/start_run.py"
