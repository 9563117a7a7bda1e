from worldgauge.stages.scorecard_assembly import variant_of


def score_sources(wildcards):
    generator = project.generator(wildcards)
    checks = project.judging.checks_for(wildcards.target, generator)
    return project.benchmark(wildcards).score_sources(generator) | checks


rule scorecard:
    """Join what a benchmark's own rules found with imported and plugin scores, and aggregate it."""
    input:
        if_outdated("scorecard"),
        unpack(score_sources),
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
        generator=project.generator,
        # A scorecard names its files by their absolute paths.
        folder=lambda wildcards: os.path.realpath(results),
        variant=lambda wildcards: str(variant_of(project.settings, project.generator(wildcards))),
        settings=lambda wildcards: project.uses("strict", wildcards.target),
    script:
        "../scripts/scorecard.py"


def generator_folders(wildcards):
    return list(project.benchmark(wildcards).wildcards.values())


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
        model_summary=results / "{target}/models.txt",
    log:
        logs / "leaderboard/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        ranked=lambda wildcards: project.benchmark(wildcards).ranked,
        strict=project.settings.strict,
        rows=project.layout["rows"],
    script:
        "../scripts/leaderboard.py"
