rule probe_clips:
    """Decode each clip of a shard once, for all generators."""
    input:
        if_outdated("probe_clips"),
        project.example_files,
        generated=generated_first,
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
        runtime=lambda wildcards, attempt: 60 * attempt,
    params:
        clips=lambda wildcards: clips_of(wildcards).shard_signature(wildcards.shard),
        settings=project.uses("media"),
    script:
        "../scripts/probe_clips.py"


# A rule for each benchmark, since its outputs depend on that benchmark's generators.
for target, own in project.benchmarks.items():
    checked_folders = own.folders(own.checked)

    rule:
        name:
            f"{target}_check_clips"
        input:
            if_outdated(f"{target}_check_clips"),
            shards=expand(results / "{{target}}/clips/{shard}.json", shard=own.shards),
            generated=generated_first,
        output:
            report=results / "{target}/check.json",
            manifests=expand(results / "{{target}}/{generator}/manifest.csv", generator=checked_folders),
            clips=expand(results / "{{target}}/{generator}/.clips.json", generator=checked_folders),
        log:
            logs / "check_clips/{target}.log",
        wildcard_constraints:
            target=target,
        priority: 10
        localrule: True
        conda:
            "../envs/tables.yaml"
        params:
            generators=lambda wildcards: benchmark_of(wildcards).checked,
            listing=lambda wildcards: clips_of(wildcards).listing_signature(),
            wording=lambda wildcards: benchmark_of(wildcards).wording,
        script:
            "../scripts/check_clips.py"


rule enforce_check:
    """Stop the run if the check calls for it, once the manifests are there to explain why."""
    input:
        if_outdated("enforce_check"),
        report=results / "{target}/check.json",
    output:
        summary=results / "{target}/check.txt",
    log:
        logs / "enforce_check/{target}.log",
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        strict=project.settings.strict,
        # It raises if a generator's folder is absent, which then stops the run before its first job.
        folders=lambda wildcards: benchmark_of(wildcards).require_folders(),
    script:
        "../scripts/enforce_check.py"
