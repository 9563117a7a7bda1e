from worldgauge.report.contents import all_figures
from worldgauge.report.html.rendering import page_names
from worldgauge.stages.scorecard_assembly import variant_of

# What the pages of cases show. A folder is <target>/<generator>, and a shard is a target with a shard's number.
watched_folders, judged_folders, previewed_shards, curve_features = [], [], [], []
for each in project.with_generators:
    watched = [name for name in each.ranked if name in each.clip_owners and not each.benchmark.is_unranked(name)]
    if watched:
        folders = [f"{each.target}/{folder}" for folder in each.folders(watched)]
        watched_folders += folders
        judged_folders += folders if each.has_judge else []
        previewed_shards += [(each.target, shard) for shard in each.shards if project.settings.report.previews]
        curve_features += feature_files(each, each.benchmark.report.curve_backbones(project.settings))
scored_targets = [each.target for each in project.with_generators]
first_page_figures = [each.name for each in all_figures(contents) if each.name.endswith(("_scores", "_steps"))]
report_pages = [
    page
    for target, own in contents.items()
    for page in page_names(target, {name: variant_of(project.settings, name) for name in own.ranked})
]


rule previews:
    """A small copy of each clip of a shard, from the store where it is there already."""
    input:
        if_outdated("previews"),
        shards=expand(results / "{{target}}/{folder}/{{shard}}.json", folder=shard_folders),
    output:
        folder=directory(results / "report/previews/{target}-{shard}"),
        index=results / "{target}/.previews/{shard}.json",
    log:
        logs / "previews/{target}-{shard}.log",
    benchmark:
        timings / "previews/{target}-{shard}.tsv"
    conda:
        "../envs/media.yaml"
    threads: 2
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 60 * attempt,
    params:
        settings=project.uses("report.preview_side", "report.preview_frames"),
    script:
        "../scripts/previews.py"


rule write_report:
    """Write the first page, each benchmark's page of cases, and the pages of the models and their runs."""
    input:
        if_outdated("write_report"),
        scorecards=of_all_tables("scorecards"),
        samples=of_all_tables("samples"),
        comparisons=expand(results / "{target}/comparisons.csv", target=scored_targets),
        model_comparisons=expand(results / "{target}/{of}_comparisons.csv", target=scored_targets, of=["model", "step"]),
        ratings=of_all_tables("ratings"),
        agreements=of_all_tables("agreements"),
        judge_figures=judge_figures,
        figures=expand(results / "tables/figures/{figure}.png", figure=first_page_figures),
        clips=expand(results / "{folder}/.clips.json", folder=watched_folders),
        judges=expand(results / "{folder}/judge", folder=judged_folders),
        features=curve_features,
        previews=[results / f"{target}/.previews/{shard}.json" for target, shard in previewed_shards],
        preview_folders=[results / f"report/previews/{target}-{shard}" for target, shard in previewed_shards],
    output:
        index=results / "report/index.html",
        figures=directory(results / "report/figures"),
        cases=expand(results / "report/{target}.html", target=scored_targets),
        data=[directory(results / "report/data" / target) for target in scored_targets],
        pages=[results / "report" / page for page in report_pages],
    log:
        logs / "write_report.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        contents=partial(checked_contents, contents),
        layout=project.layout,
    script:
        "../scripts/write_report.py"
