rule make_controls:
    """Trivial videos for one shard, which are then scored like a generator's."""
    input:
        if_outdated("make_controls"),
        shard=results / "{target}/clips/{shard}.json",
        checks=lambda wildcards: checks_before_long_work(benchmark_of(wildcards)),
    output:
        shard=results / "{target}/controls/{shard}.json",
        videos=directory(results / "{target}/controls/{shard}"),
    log:
        logs / "make_controls/{target}-{shard}.log",
    benchmark:
        timings / "make_controls/{target}-{shard}.tsv"
    conda:
        "../envs/media.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 60 * attempt,
    params:
        settings=lambda wildcards: project.uses("results", "media", *benchmark_of(wildcards).control_settings),
    script:
        "../scripts/make_controls.py"


rule control_manifest:
    """The generators' manifests come from the check, which the controls may have to wait for."""
    input:
        if_outdated("control_manifest"),
        shards=expand(results / "{{target}}/{folder}/{shard}.json", shard=shards, folder=shard_folders),
    output:
        manifest=results / "{target}/{generator}/manifest.csv",
        clips=results / "{target}/{generator}/.clips.json",
    log:
        logs / "control_manifest/{target}/{generator}.log",
    wildcard_constraints:
        generator=any_of(folder for own in project.configured for folder in own.folders(own.controls)),
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        generator=generator_of,
    script:
        "../scripts/control_manifest.py"
