# worldreasonbench.judges: each judge and reward function on the pairs, and then their comparison.
from worldgauge.workflow.configured_benchmark import weight_sources

reward_bench = project.comparisons["worldreasonbench"]
judge_files = {
    "verdicts": reward_bench.folder / "{judge}/.verdicts.json",
    "pointwise": reward_bench.folder / "{judge}/pointwise_eval.jsonl",
    "induced": reward_bench.folder / "{judge}/pointwise_eval.induced_pairs.jsonl",
    "pairwise": reward_bench.folder / "{judge}/pairwise_eval.jsonl",
}
caps_counted = results / ".order/judges_caps/worldreasonbench"


rule worldrewardbench_check_judges:
    """Before any judge is asked: each embedded model can be had, and the table has the chosen columns."""
    input:
        if_outdated("worldrewardbench_check_judges"),
    output:
        temp(touch(reward_bench.judges_checked)),
    log:
        logs / "worldrewardbench_check_judges.log",
    priority: 50
    retries: 0
    localrule: True
    conda:
        "../envs/tables.yaml"
    # Every core, so that no long job starts beside it and delays the news.
    threads: 64
    params:
        target="worldreasonbench",
        uses_conda=project.uses_conda,
        # It raises if the layout names a table that there is not.
        contents=lambda wildcards: checked_contents([], wildcards),
    script:
        "../scripts/check_compared_judges.py"


rule worldrewardbench_check_reward:
    """Before any judge is asked: the function can be loaded. Its file may load a model, so this job gets a GPU too."""
    input:
        if_outdated("worldrewardbench_check_reward"),
    output:
        temp(touch(reward_bench.reward_checked / "{judge}")),
    log:
        logs / "worldrewardbench_check_reward/{judge}.log",
    wildcard_constraints:
        judge=any_of(reward_bench.rewards),
    priority: 50
    retries: 0
    conda:
        plugin_env
    resources:
        mem_mb=16000,
        runtime=60,
        gpu=project.gpus_for(True),
    params:
        target="worldreasonbench",
        name=lambda wildcards: reward_bench.names[wildcards.judge],
    script:
        "../scripts/check_reward.py"


rule worldrewardbench_clips:
    """Decode each video of the pairs once, for all the judges."""
    input:
        if_outdated("worldrewardbench_clips", first=reward_bench.checks),
    output:
        clips=reward_bench.clips,
        summary=reward_bench.check,
    log:
        logs / "worldrewardbench_clips.log",
    priority: 10
    conda:
        "../envs/media.yaml"
    threads: 4
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    params:
        target="worldreasonbench",
        clips=lambda wildcards: reward_bench.clips_signature(),
        settings=project.uses("media", "strict"),
    script:
        "../scripts/check_rated_clips.py"


# Local, because compute nodes often have no internet.
rule worldrewardbench_weights:
    input:
        if_outdated("worldrewardbench_weights"),
    output:
        weights=reward_bench.folder / "{judge}/weights/{name}.json",
    log:
        logs / "worldrewardbench_weights/{judge}-{name}.log",
    wildcard_constraints:
        judge=any_of(reward_bench.asked),
        name=r"\w+",
    priority: 50
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        target="worldreasonbench",
        name=lambda wildcards: reward_bench.names[wildcards.judge],
        source=lambda wildcards: weight_sources(reward_bench.weights(wildcards.judge).values()),
        uses_conda=project.uses_conda,
        settings=project.uses("backbones"),
    script:
        "../scripts/fetch_judge_weights.py"


rule worldrewardbench_caps:
    """For paid judges without a cap or a key: count their new requests before any judge is asked."""
    input:
        if_outdated("worldrewardbench_caps"),
        clips=reward_bench.clips,
    output:
        temp(touch(caps_counted)),
    log:
        logs / "worldrewardbench_caps.log",
    retries: 0
    localrule: True
    conda:
        "../envs/media.yaml"
    params:
        target="worldreasonbench",
    script:
        "../scripts/check_judges_caps.py"


rule worldrewardbench_judge:
    """One judge rates each video, and is shown each pair in both orders. A served one is started for this job."""
    input:
        if_outdated("worldrewardbench_judge", first=reward_bench.checks),
        clips=reward_bench.clips,
        weights=lambda wildcards: reward_bench.weight_files(wildcards.judge),
        counted=lambda wildcards: (
            [caps_counted] if reward_bench.has_judge_without_cap_or_key and project.requested.targets() else []
        ),
    output:
        **judge_files,
        swapped=reward_bench.folder / "{judge}/pairwise_eval.swapped.jsonl",
    log:
        logs / "worldrewardbench_judge/{judge}.log",
        server=logs / "worldrewardbench_judge/{judge}.server.log",
    benchmark:
        timings / "worldrewardbench_judge/{judge}.tsv"
    wildcard_constraints:
        judge=any_of(reward_bench.asked),
    retries: 0
    conda:
        lambda wildcards: "../envs/vision.yaml" if reward_bench.weights(wildcards.judge) else "../envs/judge.yaml"
    threads: lambda wildcards: reward_bench.resources(wildcards.judge)["threads"]
    resources:
        mem_mb=lambda wildcards: reward_bench.resources(wildcards.judge)["mem_mb"],
        runtime=1440,
        judge_jobs=1,
        gpu=lambda wildcards: reward_bench.resources(wildcards.judge)["gpu"],
        cpus_per_task=lambda wildcards: reward_bench.resources(wildcards.judge)["cpus"],
        nodes=1,
    params:
        name=lambda wildcards: reward_bench.names[wildcards.judge],
        judge=lambda wildcards: reward_bench.signed(wildcards.judge),
        settings=project.uses("backbones"),
    script:
        "../scripts/worldrewardbench_judge.py"


rule worldrewardbench_reward:
    input:
        if_outdated("worldrewardbench_reward"),
        clips=reward_bench.clips,
    output:
        **judge_files,
        features=results / "worldreasonbench/features/reward-{judge}/000.json",
    log:
        logs / "worldrewardbench_reward/{judge}.log",
    benchmark:
        timings / "worldrewardbench_reward/{judge}.tsv"
    wildcard_constraints:
        judge=any_of(reward_bench.rewards),
    # So that a mistake in the user's file shows early.
    priority: 5
    conda:
        plugin_env
    resources:
        mem_mb=lambda wildcards, attempt: 16000 * attempt,
        runtime=lambda wildcards, attempt: 360 * attempt,
        gpu=project.gpus_for(True),
    params:
        name=lambda wildcards: reward_bench.names[wildcards.judge],
        reward=lambda wildcards: reward_bench.signed(wildcards.judge),
        settings=project.uses("media"),
    script:
        "../scripts/worldrewardbench_reward.py"


rule worldrewardbench_figures:
    input:
        if_outdated("worldrewardbench_figures"),
        clips=reward_bench.clips,
        verdicts=[reward_bench.folder / judge / ".verdicts.json" for judge in reward_bench.names],
    output:
        figures=reward_bench.figures,
        summary=reward_bench.summary,
    log:
        logs / "worldrewardbench_figures.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        names=lambda wildcards: list(reward_bench.names.values()),
        prices=lambda wildcards: reward_bench.prices(),
        settings=project.uses("strict", "sample", "sample_seed"),
    script:
        "../scripts/worldrewardbench_figures.py"
