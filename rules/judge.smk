judging = project.judging


rule judge:
    """Each benchmark uses this rule under a name of its own, by which users can set its resources or omit it."""
    input:
        if_outdated("judge"),
        clips=results / "{target}/{generator}/.clips.json",
        features=lambda wildcards: project.benchmark(wildcards).judge_features,
        weights=lambda wildcards: project.benchmark(wildcards).judge_weights,
        clips_checked=results / "{target}/check.txt",
        weights_checked=lambda wildcards: project.benchmark(wildcards).weights_checked,
        first=lambda wildcards: judging.before_asking("judge", wildcards.target),
    output:
        folder=directory(results / "{target}/{generator}/judge"),
    log:
        logs / "judge/{target}/{generator}.log",
    benchmark:
        timings / "judge/{target}/{generator}.tsv"
    # A bad key or a reached cap must stop the run, and the judge has retries of its own.
    retries: 0
    conda:
        lambda wildcards: "../envs/vision.yaml" if project.benchmark(wildcards).judge_weights else "../envs/judge.yaml"
    threads: lambda wildcards: 4 if project.benchmark(wildcards).judge_weights else 1
    resources:
        mem_mb=lambda wildcards: 3500 if project.benchmark(wildcards).judge_weights else 2500,
        runtime=1440,
        judge_jobs=1,
        gpu=lambda wildcards: project.gpus_for(project.benchmark(wildcards).judge_weights),
    params:
        judge=lambda wildcards: judging.signed("judge", wildcards.target),
        wording=lambda wildcards: project.benchmark(wildcards).wording,
        settings=lambda wildcards: project.uses(wildcards.target, "backbones"),
    script:
        "../scripts/judge.py"


rule judge_all:
    """For a served or batched judge: ask for all generators at once. Their own jobs then find the answers stored."""
    input:
        if_outdated("judge_all"),
        unpack(judging.inputs_together),
        capped=lambda wildcards: judging.caps_checked(wildcards.targets.split("+")[0]),
    output:
        done=temp(results / ".order/{role}/{targets}"),
    log:
        logs / "judge_all/{role}-{targets}.log",
        server=logs / "judge_all/{role}-{targets}.server.log",
    wildcard_constraints:
        role="judge|second_judge",
        targets="[^/]+",
    retries: 0
    conda:
        "../envs/judge.yaml"
    threads: lambda wildcards: 4 if judging.config(wildcards.role, wildcards.targets.split("+")[0]).serve else 1
    resources:
        mem_mb=lambda wildcards: judging.mem_mb(wildcards.role, wildcards.targets.split("+")[0]),
        runtime=1440,
        judge_jobs=1,
        gpu=lambda wildcards: judging.gpus(wildcards.role, wildcards.targets.split("+")[0]),
        cpus_per_task=lambda wildcards: judging.server_cpus(wildcards.role, wildcards.targets.split("+")[0]),
        # Slurm would be free to spread the GPUs over several.
        nodes=1,
    params:
        audited=lambda wildcards: judging.audited,
        audit_file=lambda wildcards: judging.audit_file,
    script:
        "../scripts/judge_all.py"


rule check_caps:
    """For a paid judge without a cap: count the whole run's new requests before the first is made."""
    input:
        if_outdated("check_caps"),
        unpack(judging.inputs_together),
    output:
        done=temp(results / ".order/caps/{targets}"),
    log:
        logs / "check_caps/{targets}.log",
    wildcard_constraints:
        targets="[^/]+",
    retries: 0
    localrule: True
    conda:
        "../envs/media.yaml"
    params:
        audited=lambda wildcards: judging.audited,
        audit_file=lambda wildcards: judging.audit_file,
    script:
        "../scripts/check_caps.py"


rule plan:
    """Print the videos and judge requests still to make, with estimated tokens and cost. Calls nothing."""
    input:
        if_outdated("plan"),
        unpack(lambda wildcards: {name: files for each in project.planned for name, files in each.plan_inputs.items()}),
    log:
        logs / "plan.log",
    localrule: True
    conda:
        "../envs/media.yaml"
    params:
        targets=[benchmark.target for benchmark in project.planned],
        # Read if they exist. As inputs they would be computed first, which takes hours.
        features={benchmark.target: benchmark.judge_features for benchmark in project.with_judge},
    script:
        "../scripts/plan.py"
