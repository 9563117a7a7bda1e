from worldgauge.trackers.sending import lost_files
from worldgauge.trackers.wandb_runs import destination_signature


rule send_to_trackers:
    """Send a benchmark's scores by step to TensorBoard and to Weights & Biases."""
    input:
        if_outdated("send_to_trackers"),
        models=results / "{target}/models.csv",
    # The trackers' own files are no outputs, since they must outlive a rerun, and a failure there must stop nothing.
    output:
        summary=results / "trackers/{target}.txt",
        written=results / "trackers/.{target}.json",
    log:
        logs / "trackers/{target}.log",
    localrule: True
    conda:
        "../envs/trackers.yaml"
    params:
        settings=checked_trackers,
        wandb_destination=destination_signature() if project.settings.trackers.wandb else "",
        lost_files=lambda wildcards: lost_files(results / f"trackers/.{wildcards.target}.json"),
    script:
        "../scripts/send_to_trackers.py"
