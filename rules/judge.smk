for graph in flow.judged:

    rule:
        name:
            f"judge_{graph.target}"
        input:
            shards=graph.all_shard_files,
            features=graph.judge_features,
            weights=graph.weight_files(graph.judge_weights),
            checks=[*graph.admitted, *graph.weights_checked],
        output:
            [directory(folder) for folder in graph.judged],
        log:
            flow.logs / f"judge/{graph.target}.log",
        # A bad key or a reached cap must stop the run, and the judge has retries of its own.
        retries: 0
        conda:
            "../envs/vision.yaml" if graph.judge_weights else "../envs/judge.yaml"
        threads: 4 if graph.judge_weights else 1
        resources:
            judge_jobs=1,
            gpu=flow.gpus_for(graph.judge_weights),
            mem_mb=3500 if graph.judge_weights else 2500,
            runtime=1440,
        params:
            target=graph.target,
            judge=graph.judge_signature(),
            code=flow.code("judge", *graph.judge_modules),
        script:
            "../scripts/judge.py"


rule plan:
    """Print the judge requests still to make, with estimated tokens and cost. Calls nothing."""
    input:
        [graph.admitted for graph in flow.computed],
        **{graph.target: graph.all_shard_files for graph in flow.judged},
    log:
        flow.logs / "plan.log",
    localrule: True
    conda:
        "../envs/media.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    script:
        "../scripts/plan.py"
