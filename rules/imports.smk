from worldgauge.stages.imports import imported_files_signature


rule import_results:
    output:
        evaluations=results / "{target}/imports.json",
        receipt=receipts / "import_results/{target}.json",
    log:
        logs / "import_results/{target}.log",
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        files=lambda wildcards: imported_files_signature(project.settings.imports_of(wildcards.target)),
        settings=lambda wildcards: project.uses("imports", wildcards.target),
        code=project.code,
    script:
        "../scripts/import_results.py"
