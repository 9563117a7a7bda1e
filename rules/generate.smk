generate_jobs = project.generate_jobs


rule generate_videos:
    """Call one generator's command for the videos that it lacks.

    The videos are no outputs, since Snakemake deletes those before a rerun and after a failure.
    """
    input:
        if_outdated("generate_videos"),
        tables=expand(results / "inputs/{target}.csv", target=lambda wildcards: wildcards.targets.split("+")),
    output:
        temp(touch(results / ".order/generate-{targets}/{run}")),
    log:
        logs / "generate/{run}/{targets}.log",
        command=logs / "generate/{run}/{targets}.command.log",
        cases=logs / "generate/{run}/{targets}.cases.csv",
    wildcard_constraints:
        targets="[^/]+",
        run=any_of(generate_jobs.generators),
    conda:
        "../envs/media.yaml"
    threads: 4
    resources:
        mem_mb=lambda wildcards: generate_jobs.mem_mb(wildcards.run),
        runtime=1440,
        gpu=lambda wildcards: generate_jobs.gpus(wildcards.run),
        # Slurm would be free to spread the GPUs over several.
        nodes=1,
    params:
        generator=lambda wildcards: generate_jobs.generators[wildcards.run],
        inputs=lambda wildcards: generate_jobs.signatures(wildcards.targets.split("+")),
        environment=lambda wildcards: generate_jobs.environment,
    script:
        "../scripts/generate_videos.py"
