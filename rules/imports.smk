rule import_results:
    input:
        flow.epoch,
    output:
        flow.results / "{target}/imports.json",
    log:
        flow.logs / "import_results/{target}.log",
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        files=lambda wildcards: flow.graphs[wildcards.target].imports_signature(),
        settings=flow.uses("memobench.mode"),
        code=lambda wildcards: flow.code("import_results", flow.graphs[wildcards.target].benchmark.importer),
    script:
        "../scripts/import_results.py"
