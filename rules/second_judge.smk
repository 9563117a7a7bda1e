second_is_embedded = bool(project.settings.second_judge) and project.settings.second_judge.provider == "embedded"


rule second_judge:
    """How far a second judge agrees with the first."""
    input:
        project.judging.agreements,


rule judge_again:
    input:
        if_outdated("judge_again"),
        clips=results / "{target}/{generator}/.clips.json",
        features=lambda wildcards: project.benchmark(wildcards).judge_features,
        weights=lambda wildcards: project.benchmark(wildcards).second_judge_weights,
        clips_checked=results / "{target}/check.txt",
        first=lambda wildcards: project.judging.before_asking("second_judge", wildcards.target),
    output:
        folder=directory(results / "{target}/{generator}/second_judge"),
    log:
        logs / "judge_again/{target}/{generator}.log",
    retries: 0
    conda:
        "../envs/vision.yaml" if second_is_embedded else "../envs/judge.yaml"
    threads: 4 if second_is_embedded else 1
    resources:
        mem_mb=3500,
        runtime=1440,
        judge_jobs=1,
        gpu=project.gpus_for(second_is_embedded),
    params:
        judge=lambda wildcards: project.judging.signed("second_judge", wildcards.target),
        wording=lambda wildcards: project.benchmark(wildcards).wording,
        settings=lambda wildcards: project.uses(wildcards.target, "backbones"),
    script:
        "../scripts/judge_again.py"


rule judge_agreement:
    input:
        if_outdated("judge_agreement"),
        first=lambda wildcards: project.benchmark(wildcards).of_compared("judge"),
        second=lambda wildcards: project.benchmark(wildcards).of_compared("second_judge"),
    output:
        agreement=results / "second_judge/{target}/agreement.csv",
        ranks=results / "second_judge/{target}/ranks.csv",
        differences=results / "second_judge/{target}/differences.csv",
        summary=results / "second_judge/{target}/summary.txt",
    log:
        logs / "judge_agreement/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        generators=lambda wildcards: project.benchmark(wildcards).compared,
    script:
        "../scripts/judge_agreement.py"
