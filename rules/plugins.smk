plugins = project.settings.plugins
plugin_env = os.path.abspath(project.settings.plugin_env) if project.settings.plugin_env else "../envs/vision.yaml"


rule check_plugins:
    input:
        if_outdated("check_plugins"),
    output:
        metrics=results / "{target}/features/plugins/metrics.json",
    log:
        logs / "check_plugins/{target}.log",
    priority: 50
    localrule: True
    conda:
        plugin_env
    params:
        plugins=project.plugin_contents,
    script:
        "../scripts/check_plugins.py"


rule plugin_features:
    input:
        if_outdated("plugin_features"),
        shards=expand(results / "{{target}}/{folder}/{{shard}}.json", folder=shard_folders),
        metrics=results / "{target}/features/plugins/metrics.json",
        checks=lambda wildcards: checks_before_long_work(benchmark_of(wildcards)),
    output:
        features=results / "{target}/features/plugins/{shard}.json",
    log:
        logs / "plugin_features/{target}-{shard}.log",
    benchmark:
        timings / "plugin_features/{target}-{shard}.tsv"
    conda:
        plugin_env
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: 360 * attempt,
    params:
        plugins=project.plugin_contents,
    script:
        "../scripts/plugin_features.py"


rule plugin_metrics:
    input:
        if_outdated("plugin_metrics"),
        clips=results / "{target}/{generator}/.clips.json",
        metrics=results / "{target}/features/plugins/metrics.json",
        features=expand(results / "{{target}}/features/plugins/{shard}.json", shard=shards),
    output:
        table=results / "{target}/{generator}/metrics/plugins.csv",
        scores=results / "{target}/{generator}/metrics/.plugins.json",
    log:
        logs / "plugin_metrics/{target}/{generator}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/plugin_metrics.py"
