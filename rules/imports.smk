from worldgauge.stages.imports import imported_files_signature


rule import_results:
    input:
        if_outdated("import_results"),
    output:
        evaluations=results / "{target}/imports.json",
    log:
        logs / "import_results/{target}.log",
    priority: 10
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        files=lambda wildcards: imported_files_signature(project.settings.imports_of(wildcards.target)),
        settings=lambda wildcards: project.uses("imports", wildcards.target),
    script:
        "../scripts/import_results.py"
