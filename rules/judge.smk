judge_jobs = project.judge_jobs

# One judge job at a time, concurrent inside, so that the caps hold on a cluster without distributed locks.
workflow.register_resource("judge_jobs", 1)


# Each benchmark's judge has a rule of its own name, by which users can set its resources or omit it.
judge_rules = {f"judge_{target}": ("judge", [target]) for target, own in project.benchmarks.items() if own.has_judge}
judge_rules["judge_again"] = ("second_judge", [own.target for own in project.with_judge])

for rule_name, (role, judged_targets) in judge_rules.items():

    rule:
        name:
            rule_name
        input:
            if_outdated(rule_name),
            clips=results / "{target}/{generator}/.clips.json",
            features=lambda wildcards: feature_files(benchmark_of(wildcards), benchmark_of(wildcards).judge_features),
            weights=expand(results / "{{target}}/weights/{name}.json", name=judge_weights),
            clips_checked=results / "{target}/check.txt",
            weights_checked=lambda wildcards: weights_checked(benchmark_of(wildcards)),
            counted=expand(
                results / ".order/caps/{targets}",
                targets=lambda wildcards: judge_jobs.counted_together(wildcards.target),
            ),
            asked=expand(
                results / ".order/{{role}}/{targets}",
                targets=lambda wildcards: judge_jobs.asked_together(wildcards.role, wildcards.target),
            ),
        output:
            folder=directory(results / "{target}/{generator}/{role}"),
        log:
            logs / "{role}/{target}/{generator}.log",
        benchmark:
            timings / "{role}/{target}/{generator}.tsv"
        wildcard_constraints:
            role=role,
            target=any_of(judged_targets),
        # A bad key or a reached cap must stop the run, and the judge has retries of its own.
        retries: 0
        conda:
            lambda wildcards: "../envs/vision.yaml" if judge_weights(wildcards) else "../envs/judge.yaml"
        threads: lambda wildcards: 4 if judge_weights(wildcards) else 1
        resources:
            mem_mb=lambda wildcards: (
                judge_jobs.mem_mb(wildcards.role, wildcards.target) if judge_weights(wildcards) else 2500
            ),
            runtime=1440,
            judge_jobs=1,
            gpu=lambda wildcards: project.gpus_for(judge_weights(wildcards)),
        params:
            generator=generator_of,
            judge=lambda wildcards: judge_jobs.signed(wildcards.role, wildcards.target),
            wording=lambda wildcards: benchmark_of(wildcards).wording,
            settings=lambda wildcards: project.uses(wildcards.target, "backbones"),
        script:
            "../scripts/judge.py"


# The outputs of the next two rules only set the order of jobs. Being temporary, they are made whenever a job needs them.
rule judge_all:
    """For a served or batched judge: ask for all generators at once. Their own jobs then find the answers stored."""
    input:
        if_outdated("judge_all"),
        unpack(all_to_judge),
        counted=expand(
            results / ".order/caps/{targets}",
            targets=lambda wildcards: judge_jobs.counted_together(first_target(wildcards)),
        ),
    output:
        temp(touch(results / ".order/{role}/{targets}")),
    log:
        logs / "judge_all/{role}-{targets}.log",
        server=logs / "judge_all/{role}-{targets}.server.log",
    wildcard_constraints:
        role="judge|second_judge",
        targets="[^/]+",
    retries: 0
    conda:
        "../envs/judge.yaml"
    threads: lambda wildcards: 4 if judge_jobs.config(wildcards.role, first_target(wildcards)).serve else 1
    resources:
        mem_mb=lambda wildcards: judge_jobs.mem_mb(wildcards.role, first_target(wildcards)),
        runtime=1440,
        judge_jobs=1,
        gpu=lambda wildcards: judge_jobs.gpus(wildcards.role, first_target(wildcards)),
        cpus_per_task=lambda wildcards: judge_jobs.server_cpus(wildcards.role, first_target(wildcards)),
        # Slurm would be free to spread the GPUs over several.
        nodes=1,
    params:
        audited=lambda wildcards: judge_jobs.audited,
        audit_file=results / "audit/audit.json",
    script:
        "../scripts/judge_all.py"


rule check_caps:
    """For a paid judge without a cap: count the whole run's new requests before the first is made."""
    input:
        if_outdated("check_caps"),
        unpack(all_to_judge),
    output:
        temp(touch(results / ".order/caps/{targets}")),
    log:
        logs / "check_caps/{targets}.log",
    wildcard_constraints:
        targets="[^/]+",
    retries: 0
    localrule: True
    conda:
        "../envs/media.yaml"
    params:
        audited=lambda wildcards: judge_jobs.audited,
        audit_file=results / "audit/audit.json",
    script:
        "../scripts/check_caps.py"


rule plan:
    """Print the videos and judge requests still to make, with estimated tokens and cost. Calls nothing."""
    input:
        if_outdated("plan"),
        unpack(clips_to_plan),
    log:
        logs / "plan.log",
    localrule: True
    conda:
        "../envs/media.yaml"
    params:
        targets=[own.target for own in project.planned],
        # Read if they exist. As inputs they would be computed first, which takes hours.
        features={own.target: feature_files(own, own.judge_features) for own in project.with_judge},
    script:
        "../scripts/plan.py"
