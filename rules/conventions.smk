from worldgauge.workflow.wildcards import ANY_GENERATOR, any_of

results = project.results
logs = results / "logs"
timings = results / "logs/benchmarks"
# Every job's `receipt` output says what the job was made from. See workflow/receipts.py.
receipts = results / "receipts"


wildcard_constraints:
    target=any_of(project.benchmarks),
    generator=ANY_GENERATOR,
    shard=r"\d+",


# One judge job at a time, concurrent inside, so that the caps hold on a cluster without distributed locks.
workflow.register_resource("judge_jobs", 1)

# On one machine, as many GPU jobs at once as it has GPUs. A cluster's scheduler does its own counting.
if "gpu" not in workflow.global_resources and workflow.resource_settings.nodes is None:
    workflow.register_resource("gpu", project.local_gpus)
