from dataclasses import asdict

from worldgauge.report.contents import all_figures, all_tables, check_layout, contents_of

# By target: the generators, tables and figures of this config.
contents = {
    each.target: contents_of(each.benchmark, project.settings, each.ranked, bool(each.ratings_file))
    for each in project.configured
}

# What they are made from. A folder is <target>/<generator>.
scored_folders, plotted_folders, plotted_features = [], [], []
for each in project.configured:
    own = contents[each.target]
    scored_folders += [f"{each.target}/{folder}" for folder in each.folders(own.generators)]
    if own.backbones:
        plotted_folders += [f"{each.target}/{folder}" for folder in each.folders(each.clip_owners)]
        plotted_features += feature_files(each, own.backbones)


def checked_contents(wildcards):
    """A function, so that a mistake in the layout stops only the targets that need it."""
    project.require_something_to_score()
    check_layout(contents, project.settings.layout())
    return {target: asdict(own) for target, own in contents.items()}


def reported(path, category, view):
    """Lists a file in Snakemake's own report."""
    return report(path, category=category, labels={"name": view.name, "form": path.suffix[1:], "shows": view.caption})


rule write_tables:
    """Write every table and figure, and a list of them."""
    input:
        if_outdated("write_tables"),
        scorecards=expand(results / "{folder}/scorecard.json", folder=scored_folders),
        samples=expand(results / "{folder}/per_sample_scores.jsonl", folder=scored_folders),
        clips=expand(results / "{folder}/.clips.json", folder=plotted_folders),
        features=plotted_features,
        ratings=[results / each.target / each.benchmark.human_ratings.table_name for each in project.with_ratings],
        agreements=[results / each.target / "human_agreement.csv" for each in project.with_ratings],
    output:
        csv=[reported(results / f"tables/{table.name}.csv", "Tables", table) for table in all_tables(contents)],
        latex=[reported(results / f"tables/{table.name}.tex", "Tables", table) for table in all_tables(contents)],
        markdown=[results / f"tables/{table.name}.md" for table in all_tables(contents)],
        png=[reported(results / f"tables/figures/{each.name}.png", "Figures", each) for each in all_figures(contents)],
        pdf=[reported(results / f"tables/figures/{each.name}.pdf", "Figures", each) for each in all_figures(contents)],
        contents=results / "tables/contents.txt",
    log:
        logs / "write_tables.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        contents=checked_contents,
        layout=project.layout,
    script:
        "../scripts/write_tables.py"


rule write_bundle:
    """Pack all that the tables need, without paths of this machine."""
    input:
        if_outdated("write_bundle"),
        scorecards=rules.write_tables.input.scorecards,
        samples=rules.write_tables.input.samples,
        clips=rules.write_tables.input.clips,
        features=rules.write_tables.input.features,
        ratings=rules.write_tables.input.ratings,
        agreements=rules.write_tables.input.agreements,
    output:
        bundle=results / "bundle.zip",
    log:
        logs / "write_bundle.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        contents=checked_contents,
        layout=project.layout,
    script:
        "../scripts/write_bundle.py"
