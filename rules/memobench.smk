from worldgauge.workflow.memobench import MemoBenchGraph

memobench = flow.graphs["memobench"]
stages = MemoBenchGraph(memobench)


rule memobench_controls:
    input:
        shard=memobench.layout.shard("{shard}"),
        checks=memobench.gate,
    output:
        memobench.layout.controls("{shard}"),
    log:
        flow.logs / "memobench_controls/{shard}.log",
    conda:
        "../envs/media.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        settings=flow.uses("memobench.controls", "memobench.max_side"),
        code=flow.code("memobench_controls"),
    script:
        "../scripts/memobench_controls.py"


rule memobench_features:
    input:
        shards=memobench.files_of_shard("{shard}"),
        weights=lambda wildcards: stages.weight_files(wildcards.backbone),
        checks=[memobench.gate, *memobench.weights_checked],
    output:
        memobench.layout.features("{backbone}", "{shard}"),
    log:
        flow.logs / "memobench_features/{backbone}-{shard}.log",
    conda:
        lambda wildcards: f"../envs/{stages.env(wildcards.backbone)}.yaml"
    threads: 4
    resources:
        mem_mb=lambda wildcards, attempt: stages.on(wildcards.backbone)[0].mem_mb * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
        gpu=lambda wildcards: flow.gpus_for(stages.weight_files(wildcards.backbone)),
    params:
        settings=lambda wildcards: stages.feature_signature(wildcards.backbone),
        code=lambda wildcards: flow.code("memobench_features", *stages.modules(wildcards.backbone)),
    script:
        "../scripts/memobench_features.py"


for group_name in stages.feature_groups:

    rule:
        name:
            f"memobench_metrics_{group_name}"
        input:
            shards=memobench.all_shard_files,
            features=stages.feature_files(group_name),
        output:
            memobench.computed_files(f"metrics/{group_name}.csv"),
        log:
            flow.logs / f"memobench_metrics/{group_name}.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            group=group_name,
            code=flow.code("memobench_metrics"),
        script:
            "../scripts/memobench_metrics.py"


if memobench.judged:

    rule memobench_vqa:
        input:
            memobench.judged,
        output:
            memobench.computed_files("metrics/vqa.csv"),
            [directory(folder) for folder in memobench.computed_files("vqa")],
        log:
            flow.logs / "memobench_vqa.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=1000,
            runtime=10,
        params:
            generators=lambda wildcards: memobench.computed,
            code=flow.code("memobench_vqa"),
        script:
            "../scripts/memobench_vqa.py"


if memobench.generators:

    rule memobench_score:
        input:
            shards=memobench.all_shard_files,
            groups=stages.group_tables,
            weights=memobench.weight_files(),
            check=memobench.admitted,
            imports=memobench.import_files,
        output:
            memobench.scorecards,
            stages.official_files,
        log:
            flow.logs / "memobench_score.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            settings=flow.uses("strict", "memobench", "backbones"),
            code=flow.code("memobench_score"),
        script:
            "../scripts/memobench_score.py"
