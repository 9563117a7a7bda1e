rule probe_clips:
    """Decode each clip of a shard once, for all generators."""
    input:
        if_outdated("probe_clips"),
        project.example_files,
    output:
        shard=results / "{target}/clips/{shard}.json",
    log:
        logs / "probe_clips/{target}-{shard}.log",
    benchmark:
        timings / "probe_clips/{target}-{shard}.tsv"
    priority: 10
    conda:
        "../envs/media.yaml"
    threads: 2
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        clips=lambda wildcards: project.benchmark(wildcards).sources.shard_signature(wildcards.shard),
        settings=project.uses("media"),
    script:
        "../scripts/probe_clips.py"


rule write_manifest:
    input:
        if_outdated("write_manifest"),
        shards=lambda wildcards: project.benchmark(wildcards).shards_of(project.generator(wildcards)),
    output:
        manifest=results / "{target}/{generator}/manifest.csv",
        clips=results / "{target}/{generator}/.clips.json",
    log:
        logs / "write_manifest/{target}/{generator}.log",
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        generator=project.generator,
    script:
        "../scripts/write_manifest.py"


rule check_clips:
    input:
        if_outdated("check_clips"),
        shards=lambda wildcards: project.benchmark(wildcards).shards_to_check,
    output:
        report=results / "{target}/check.json",
    log:
        logs / "check_clips/{target}.log",
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        listing=lambda wildcards: project.benchmark(wildcards).sources.listing_signature(),
        wording=lambda wildcards: project.benchmark(wildcards).wording,
    script:
        "../scripts/check_clips.py"


rule admit_clips:
    """Stop the run if the check calls for it, once the manifests are there to explain why."""
    input:
        if_outdated("admit_clips"),
        report=rules.check_clips.output.report,
        manifests=lambda wildcards: project.benchmark(wildcards).checked_manifests,
    output:
        summary=results / "{target}/check.txt",
    log:
        logs / "admit_clips/{target}.log",
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        strict=project.settings.strict,
    script:
        "../scripts/admit_clips.py"
