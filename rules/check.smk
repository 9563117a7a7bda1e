wildcard_constraints:
    target="|".join(flow.graphs),
    shard=r"\d+",


rule probe_clips:
    input:
        flow.example,
        flow.epoch,
    output:
        flow.results / "{target}/clips/{shard}.json",
    log:
        flow.logs / "probe_clips/{target}-{shard}.log",
    priority: 10
    # Only a local job records the signature of files that appeared during the run, as the example's do.
    localrule: bool(flow.example)
    conda:
        "../envs/media.yaml"
    threads: 2
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        files=lambda wildcards: flow.graphs[wildcards.target].shard_signature(wildcards.shard),
        settings=flow.uses("media"),
        code=flow.code("probe_clips"),
    script:
        "../scripts/probe_clips.py"


for graph in flow.computed:

    rule:
        name:
            f"check_clips_{graph.target}"
        input:
            shards=graph.shard_files,
        output:
            graph.layout.check,
            graph.manifests,
        log:
            flow.logs / f"check_clips/{graph.target}.log",
        priority: 10
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=1000,
            runtime=10,
        params:
            target=graph.target,
            listing=lambda wildcards, graph=graph: graph.listing_signature(),
            code=flow.code("check_clips"),
        script:
            "../scripts/check_clips.py"


rule admit_clips:
    input:
        flow.results / "{target}/check.json",
    output:
        flow.results / "{target}/check.txt",
    log:
        flow.logs / "admit_clips/{target}.log",
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        strict=flow.settings.strict,
    script:
        "../scripts/admit_clips.py"


# Feature jobs wait for the first check of a set of folders. Once a gate exists it has no rule, so a later change to
# one shard reruns that shard alone. `ancient` cannot do this: Snakemake then overlooks changes to the jobs behind it.
for graph in flow.computed:
    if not graph.gate.exists():

        rule:
            name:
                f"open_gate_{graph.target}"
            input:
                graph.admitted,
            output:
                touch(graph.gate),
            log:
                flow.logs / f"open_gate/{graph.target}.log",
            localrule: True
            threads: 1
            resources:
                mem_mb=100,
                runtime=1,
