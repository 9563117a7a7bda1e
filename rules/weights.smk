# Both rules are local, because compute nodes often have no internet.
from worldgauge.workflow.configured_benchmark import weight_sources


rule check_weights:
    input:
        if_outdated("check_weights"),
    output:
        listing=results / "{target}/weights/available.txt",
    log:
        logs / "check_weights/{target}.log",
    priority: 50
    localrule: True
    conda:
        "../envs/tables.yaml"
    # Every core, so that no long job starts beside it and delays the news.
    threads: 64
    params:
        sources=lambda wildcards: weight_sources(benchmark_of(wildcards).weights.values()),
        uses_conda=project.uses_conda,
    script:
        "../scripts/check_weights.py"


rule fetch_weights:
    input:
        if_outdated("fetch_weights"),
        results / "{target}/weights/available.txt",
    output:
        weights=results / "{target}/weights/{name}.json",
    log:
        logs / "fetch_weights/{target}-{name}.log",
    wildcard_constraints:
        name=r"\w+",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        source=lambda wildcards: weight_sources([benchmark_of(wildcards).weights[wildcards.name]]),
    script:
        "../scripts/fetch_weights.py"
