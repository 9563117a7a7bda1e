from dataclasses import asdict

from worldgauge.benchmarks.memobench.settings import Selection, require_drafting

memobench = project.benchmarks["memobench"]
selected = Selection(project.settings.on_device(project.device))
selected_groups = selected.groups if memobench.clip_owners else {}
memobench_folders = memobench.folders(memobench.clip_owners)
memobench_backbones = sorted({backbone for group in selected_groups for backbone in selected.backbones_of(group)})


rule memobench_features:
    """One backbone on one shard, for all generators, so that a model is loaded and a ground truth decoded once."""
    input:
        if_outdated("memobench_features"),
        shards=expand(results / "memobench/{folder}/{{shard}}.json", folder=memobench.shard_folders),
        weights=expand(
            results / "memobench/weights/{name}.json", name=lambda wildcards: selected.weights_on(wildcards.backbone)
        ),
        checks=lambda wildcards: checks_before_long_work(memobench),
    output:
        features=results / "memobench/features/{backbone}/{shard}.json",
    log:
        logs / "memobench_features/{backbone}-{shard}.log",
    benchmark:
        timings / "memobench_features/{backbone}-{shard}.tsv"
    wildcard_constraints:
        backbone=any_of(memobench_backbones),
    conda:
        lambda wildcards: f"../envs/{selected.extractors_on(wildcards.backbone)[0].env}.yaml"
    threads: 4
    resources:
        mem_mb=lambda wildcards, attempt: selected.extractors_on(wildcards.backbone)[0].mem_mb * attempt,
        runtime=lambda wildcards, attempt: 360 * attempt,
        gpu=lambda wildcards: project.gpus_for(selected.extractors_on(wildcards.backbone)[0].env != "media"),
    params:
        features=lambda wildcards: [each.feature for each in selected.extractors_on(wildcards.backbone)],
        options=lambda wildcards: asdict(selected.options),
        settings=project.uses("backbones.precision", "backbones.clip_activation"),
    script:
        "../scripts/memobench_features.py"


if memobench_folders:

    rule memobench_metrics:
        """One group's formula on every generator's features."""
        input:
            if_outdated("memobench_metrics"),
            clips=expand(results / "memobench/{generator}/.clips.json", generator=memobench_folders),
            features=lambda wildcards: feature_files(memobench, selected.backbones_of(wildcards.group)),
        output:
            tables=expand(results / "memobench/{generator}/metrics/{{group}}.csv", generator=memobench_folders),
        log:
            logs / "memobench_metrics/{group}.log",
        wildcard_constraints:
            group=any_of(name for name, group in selected_groups.items() if not group.is_judged),
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/memobench_metrics.py"


rule memobench_vqa:
    input:
        if_outdated("memobench_vqa"),
        judge=results / "memobench/{generator}/judge",
    output:
        table=results / "memobench/{generator}/metrics/vqa.csv",
        per_clip=directory(results / "memobench/{generator}/vqa"),
    log:
        logs / "memobench_vqa/{generator}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/memobench_vqa.py"


rule memobench_judged_memory:
    input:
        if_outdated("memobench_judged_memory"),
        judge=results / "memobench/{generator}/judge",
    output:
        table=results / "memobench/{generator}/metrics/judged_memory.csv",
    log:
        logs / "memobench_judged_memory/{generator}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/memobench_judged_memory.py"


rule memobench_evaluate:
    """Join one generator's groups into the authors' per-clip file, and into an evaluation."""
    input:
        if_outdated("memobench_evaluate"),
        clips=results / "memobench/{generator}/.clips.json",
        check=results / "memobench/check.json",
        clips_checked=results / "memobench/check.txt",
        tables=expand(results / "memobench/{{generator}}/metrics/{group}.csv", group=selected_groups),
        features=feature_files(memobench, memobench_backbones),
        weights=expand(results / "memobench/weights/{name}.json", name=lambda wildcards: selected.weights),
        judge=[results / "memobench/{generator}/judge"] if memobench.has_judge else [],
    output:
        evaluation=results / "memobench/{generator}/.evaluation.json",
        per_clip=results / "memobench/{generator}" / f"eval_{project.settings.memobench.mode}.csv",
        ors=[results / "memobench/{generator}/ors_scores.csv"] if "ors" in selected_groups else [],
    log:
        logs / "memobench_evaluate/{generator}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        settings=project.uses("memobench", "backbones"),
    script:
        "../scripts/memobench_evaluate.py"


DRAFT_FIRST = "run `questions` before the targets that score, and not with them, so that they ask what it drafts."


# It has no outputs, since the table is the user's to edit, and Snakemake deletes an output before it remakes it.
drafting_judge = project.settings.judge_of("memobench")


rule questions:
    """Draft VQA questions for those scenes of memobench.clips that have none."""
    input:
        if_outdated("questions"),
        lambda wildcards: only_if(not project.requested.may_judge("memobench"), DRAFT_FIRST)(wildcards),
    log:
        logs / "questions/job.log",
        server=logs / "questions/server.log",
    retries: 0
    conda:
        "../envs/vision.yaml" if drafting_judge.is_embedded else "../envs/judge.yaml"
    threads: 4 if drafting_judge.serve or drafting_judge.is_embedded else 1
    resources:
        mem_mb=judge_jobs.mem_mb("judge", "memobench"),
        runtime=1440,
        judge_jobs=1,
        gpu=lambda wildcards: judge_jobs.gpus("judge", "memobench"),
        cpus_per_task=lambda wildcards: judge_jobs.server_cpus("judge", "memobench"),
        nodes=1,
    params:
        # It raises for a config that cannot draft, which then stops the run before its first job.
        can_draft=lambda wildcards: require_drafting(project.settings),
    script:
        "../scripts/memobench_questions.py"
