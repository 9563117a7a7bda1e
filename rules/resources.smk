# One judge job at a time, concurrent inside, so that the caps hold on a cluster without distributed locks.
workflow.register_resource("judge_jobs", 1)

# On one machine, as many GPU jobs at once as it has GPUs. A cluster's scheduler does its own counting.
if "gpu" not in workflow.global_resources and workflow.resource_settings.nodes is None:
    workflow.register_resource("gpu", flow.local_gpus)
