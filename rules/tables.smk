from functools import partial

from worldgauge.report.contents import CONSENSUS, contents_of, has_consensus, tables_of

# By target: the generators, tables and figures of this config.
contents = {
    own.target: contents_of(own.benchmark, project.settings, own.ranked, bool(own.ratings_file))
    for own in project.configured
}


# A rule for each benchmark, so that asking for one's table pays no other's judge.
for target, listed in contents.items():
    own = project.benchmarks[target]
    scored = own.folders(listed.generators)
    plotted = own.folders(own.clip_owners) if listed.backbones else []

    rule:
        name:
            f"{target}_tables"
        input:
            if_outdated(f"{target}_tables"),
            scorecards=expand(results / target / "{generator}/scorecard.json", generator=scored),
            samples=expand(results / target / "{generator}/per_sample_scores.jsonl", generator=scored),
            clips=expand(results / target / "{generator}/.clips.json", generator=plotted),
            features=feature_files(own, listed.backbones),
            ratings=[results / target / own.benchmark.human_ratings.table_name] if listed.has_ratings else [],
            agreements=[results / target / "human_agreement.csv"] if listed.has_ratings else [],
        output:
            csv=reported(results / "tables/{name}.csv", "Tables", tables_of(target, listed)),
            latex=reported(results / "tables/{name}.tex", "Tables", tables_of(target, listed)),
            body=[results / f"tables/{table.name}.body.tex" for table in tables_of(target, listed)],
            markdown=[results / f"tables/{table.name}.md" for table in tables_of(target, listed)],
            png=reported(results / "tables/figures/{name}.png", "Figures", listed.figures),
            pdf=reported(results / "tables/figures/{name}.pdf", "Figures", listed.figures),
        log:
            logs / f"tables/{target}.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        params:
            contents=partial(checked_contents, [target]),
            layout=project.layout,
        script:
            "../scripts/benchmark_tables.py"


for target, compared in project.comparisons.items():

    rule:
        name:
            f"{compared.table.name}_table"
        input:
            if_outdated(f"{compared.table.name}_table"),
            figures=compared.figures,
        output:
            csv=reported(results / "tables/{name}.csv", "Tables", [compared.table]),
            latex=reported(results / "tables/{name}.tex", "Tables", [compared.table]),
            body=results / f"tables/{compared.table.name}.body.tex",
            markdown=results / f"tables/{compared.table.name}.md",
        log:
            logs / f"tables/{compared.table.name}.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        params:
            target=target,
            layout=project.layout,
        script:
            "../scripts/judges_table.py"


judge_figures = [compared.figures for compared in project.comparisons.values()]
table_rules = [getattr(rules, f"{target}_tables") for target in contents]
consensus = [CONSENSUS] if has_consensus(contents.values()) else []


rule write_tables:
    """Write the consensus ranking, the methods text, and the list of all tables and figures."""
    input:
        if_outdated("write_tables"),
        [path for each in table_rules for path in each.output],
        [compared.table_files for compared in project.comparisons.values()],
        scorecards=of_all_tables("scorecards"),
        samples=of_all_tables("samples"),
        judge_figures=judge_figures,
    output:
        csv=reported(results / "tables/{name}.csv", "Tables", consensus),
        latex=reported(results / "tables/{name}.tex", "Tables", consensus),
        body=[results / "tables/consensus.body.tex"] if consensus else [],
        markdown=[results / "tables/consensus.md"] if consensus else [],
        methods=[results / f"tables/methods.{form}" for form in ("md", "tex", "bib")],
        contents=results / "tables/contents.txt",
    log:
        logs / "write_tables.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        contents=partial(checked_contents, contents),
        layout=project.layout,
    script:
        "../scripts/write_tables.py"


rule write_bundle:
    """Pack all that the tables need, without paths of this machine."""
    input:
        if_outdated("write_bundle"),
        scorecards=of_all_tables("scorecards"),
        samples=of_all_tables("samples"),
        clips=of_all_tables("clips"),
        features=of_all_tables("features"),
        ratings=of_all_tables("ratings"),
        agreements=of_all_tables("agreements"),
        judge_figures=judge_figures,
    output:
        bundle=results / "bundle.zip",
    log:
        logs / "write_bundle.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        contents=partial(checked_contents, contents),
        layout=project.layout,
    script:
        "../scripts/write_bundle.py"
