rule write_tables:
    input:
        [graph.reported for graph in flow.configured],
        shards=memobench.all_shard_files,
        features=[stages.feature_files(name) for name in ("pixel", "lpips") if name in stages.groups],
    output:
        flow.results / "tables/contents.txt",
    log:
        flow.logs / "write_tables.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=20,
    params:
        ranked=lambda wildcards: flow.ranked,
        code=flow.code("write_tables"),
    script:
        "../scripts/write_tables.py"


rule write_report:
    input:
        [graph.reported for graph in flow.configured],
        **{graph.target: graph.all_shard_files for graph in flow.computed},
    output:
        flow.results / "report/index.html",
    log:
        flow.logs / "write_report.log",
    conda:
        "../envs/media.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        ranked=lambda wildcards: flow.ranked,
        code=flow.code("write_report"),
        templates=flow.package_files("reporting/page"),
    script:
        "../scripts/write_report.py"
