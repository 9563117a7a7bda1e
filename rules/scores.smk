from worldgauge.stages.scorecard_assembly import variant_of


rule scorecard:
    """Join what a benchmark's own rules found with imported and plugin scores, and aggregate it."""
    input:
        if_outdated("scorecard"),
        evaluations=expand(results / "{{target}}/{folder}/.evaluation.json", folder=evaluated_folders),
        imports=branch(is_imported, then=[results / "{target}/imports.json"]),
        plugin_scores=branch(has_plugin_scores, then=[results / "{target}/{generator}/metrics/.plugins.json"]),
        audit=branch(is_audited, then=[results / "audit/audit.json"]),
        corrections=branch(is_spot_checked, then=[results / "spot_check/{target}/.corrections.json"]),
    output:
        scorecard=results / "{target}/{generator}/scorecard.json",
        metric_table=results / "{target}/{generator}/raw_metric_table.jsonl",
        samples=results / "{target}/{generator}/per_sample_scores.jsonl",
    log:
        logs / "scorecard/{target}/{generator}.log",
    # A benchmark with extra files uses this rule under a name of its own, to declare them.
    wildcard_constraints:
        target=any_of(name for name, each in project.benchmarks.items() if not each.benchmark.scorecards.extra_files),
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        generator=generator_of,
        # A scorecard names its files by their absolute paths.
        folder=lambda wildcards: os.path.realpath(results),
        variant=lambda wildcards: str(variant_of(project.settings, generator_of(wildcards))),
        settings=lambda wildcards: project.uses("strict", wildcards.target),
    script:
        "../scripts/scorecard.py"


rule leaderboard:
    """Rank and test a benchmark's generators, and average each model over its seeds."""
    input:
        if_outdated("leaderboard"),
        scorecards=expand(results / "{{target}}/{generator}/scorecard.json", generator=generator_folders),
        samples=expand(results / "{{target}}/{generator}/per_sample_scores.jsonl", generator=generator_folders),
    output:
        csv=report(
            results / "{target}/leaderboard.csv",
            caption="../captions/leaderboard.rst",
            category="Leaderboards",
            labels={"benchmark": "{target}"},
        ),
        markdown=results / "{target}/leaderboard.md",
        latex=results / "{target}/leaderboard.tex",
        comparisons=results / "{target}/comparisons.csv",
        summary=results / "{target}/summary.txt",
        models=results / "{target}/models.csv",
        model_comparisons=results / "{target}/model_comparisons.csv",
        step_comparisons=results / "{target}/step_comparisons.csv",
        model_summary=results / "{target}/models.txt",
    log:
        logs / "leaderboard/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        ranked=lambda wildcards: benchmark_of(wildcards).ranked,
        # It raises if a table_step is not there, which then stops the run before its first job.
        steps=lambda wildcards: benchmark_of(wildcards).require_table_steps(),
        strict=project.settings.strict,
        rows=project.layout["rows"],
    script:
        "../scripts/leaderboard.py"
