from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER
from worldgauge.benchmarks.worldreasonbench.pair_listing import has_only_compared_judges

worldreasonbench = project.benchmarks["worldreasonbench"]
protocols = project.settings.worldreasonbench.protocols

# What each protocol writes in a generator's folder, and in that of the pairs file's videos.
QA_FILES = {
    "full_results": "full_results.json",
    "summary": "summary.json",
    "skipped": "skipped.json",
    "video_scores": "video_scores.csv",
    "question_scores": "question_scores.csv",
    "qa": "metrics/qa.csv",
    "qa_by_category": "metrics/qa_by_category.csv",
    "qa_by_sub_category": "metrics/qa_by_sub_category.csv",
    "qa_by_sub_category_v2": "metrics/qa_by_sub_category_v2.csv",
}
POINTWISE_FILES = {"pointwise_eval": "pointwise_eval.jsonl", "pointwise": "metrics/pointwise.csv"}
own_files, pair_files = {}, {}
if "qa" in protocols:
    own_files |= QA_FILES
if "pointwise" in protocols:
    own_files |= POINTWISE_FILES
    pair_files |= POINTWISE_FILES | {"induced_pairs": "pointwise_eval.induced_pairs.jsonl"}
if "pairwise" in protocols:
    pair_files |= {"pairwise_eval": "pairwise_eval.jsonl", "pairwise": "metrics/pairwise.csv"}


rule worldreasonbench_evaluate:
    input:
        if_outdated("worldreasonbench_evaluate"),
        clips=results / "worldreasonbench/{generator}/.clips.json",
        check=results / "worldreasonbench/check.json",
        judge=results / "worldreasonbench/{generator}/judge",
    output:
        **{name: results / "worldreasonbench/{generator}" / file for name, file in own_files.items()},
        evaluation=results / "worldreasonbench/{generator}/.evaluation.json",
    log:
        logs / "worldreasonbench_evaluate/{generator}.log",
    wildcard_constraints:
        generator=rf"(?!{PAIRS_OWNER}/)(?:{ANY_GENERATOR})",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        protocols=protocols,
    script:
        "../scripts/worldreasonbench_evaluate.py"


rule worldreasonbench_evaluate_pairs:
    input:
        if_outdated("worldreasonbench_evaluate_pairs"),
        clips=results / "worldreasonbench/worldrewardbench/.clips.json",
        check=results / "worldreasonbench/check.json",
        judge=results / "worldreasonbench/worldrewardbench/judge",
    output:
        **{name: results / "worldreasonbench/worldrewardbench" / file for name, file in pair_files.items()},
        evaluation=results / "worldreasonbench/worldrewardbench/.evaluation.json",
    log:
        logs / "worldreasonbench_evaluate_pairs.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        protocols=protocols,
    script:
        "../scripts/worldreasonbench_evaluate.py"


use rule scorecard as scorecard_worldreasonbench with:
    input:
        if_outdated("scorecard_worldreasonbench"),
        **dict(rules.scorecard.input.items()),
    output:
        **dict(rules.scorecard.output.items()),
        extra_files=[results / "{target}/{generator}/protocol_results.json"],
    wildcard_constraints:
        target="worldreasonbench",
    localrule: True


rule worldreasonbench_people:
    input:
        if_outdated("worldreasonbench_people"),
        pair_samples=branch(
            PAIRS_OWNER in worldreasonbench.clip_owners,
            then=[results / "worldreasonbench/worldrewardbench/per_sample_scores.jsonl"],
        ),
    output:
        ratings=results / "worldreasonbench/human_elo.csv",
        agreement=results / "worldreasonbench/human_agreement.csv",
        summary=results / "worldreasonbench/people.txt",
    log:
        logs / "worldreasonbench_people.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        ratings=lambda wildcards: worldreasonbench.ratings_signature,
        only_compared_judges=has_only_compared_judges(project.settings),
        protocols=protocols,
    script:
        "../scripts/worldreasonbench_people.py"


if "worldreasonbench" in project.comparisons:

    include: "worldrewardbench.smk"
