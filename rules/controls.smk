rule make_controls:
    """Trivial videos for one shard, which are then scored like a generator's."""
    input:
        if_outdated("make_controls"),
        shard=results / "{target}/clips/{shard}.json",
        checks=lambda wildcards: project.benchmark(wildcards).checks_before_long_work,
    output:
        shard=results / "{target}/controls/{shard}.json",
        videos=directory(results / "{target}/controls/{shard}"),
    log:
        logs / "make_controls/{target}-{shard}.log",
    benchmark:
        timings / "make_controls/{target}-{shard}.tsv"
    conda:
        "../envs/media.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        settings=lambda wildcards: project.uses("results", "media", *project.benchmark(wildcards).control_settings),
    script:
        "../scripts/make_controls.py"
