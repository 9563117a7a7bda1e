# Both rules are local, because compute nodes often have no internet.
from worldgauge.workflow.sources import weight_sources


rule check_weights:
    output:
        listing=results / "{target}/weights/available.txt",
        receipt=receipts / "check_weights/{target}.json",
    log:
        logs / "check_weights/{target}.log",
    priority: 50
    localrule: True
    conda:
        "../envs/tables.yaml"
    # Every core, so that no long job starts beside it and delays the news.
    threads: 64
    resources:
        mem_mb=500,
        runtime=5,
    params:
        sources=lambda wildcards: weight_sources(project.benchmark(wildcards).weights.values()),
        uses_conda=project.uses_conda,
        code=project.code,
    script:
        "../scripts/check_weights.py"


rule fetch_weights:
    input:
        rules.check_weights.output.listing,
    output:
        weights=results / "{target}/weights/{name}.json",
        receipt=receipts / "fetch_weights/{target}-{name}.json",
    log:
        logs / "fetch_weights/{target}-{name}.log",
    wildcard_constraints:
        name=r"\w+",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=120,
    params:
        source=lambda wildcards: weight_sources([project.benchmark(wildcards).weights[wildcards.name]]),
        code=project.code,
    script:
        "../scripts/fetch_weights.py"
