# Both rules are local, because compute nodes often have no internet.


rule check_weights:
    input:
        flow.epoch,
    output:
        flow.results / "{target}/weights/available.txt",
    log:
        flow.logs / "check_weights/{target}.log",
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
        sources=lambda wildcards: flow.graphs[wildcards.target].weights_signature(),
        uses_conda=any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method),
    script:
        "../scripts/check_weights.py"


rule fetch_weights:
    input:
        flow.results / "{target}/weights/available.txt",
    output:
        flow.results / "{target}/weights/{name}.json",
    log:
        flow.logs / "fetch_weights/{target}-{name}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=120,
    params:
        source=lambda wildcards: flow.graphs[wildcards.target].weights_signature([wildcards.name]),
    script:
        "../scripts/fetch_weights.py"
