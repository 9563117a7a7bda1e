from worldgauge.workflow.publication import Publication, as_figure, as_table

publication = Publication(project)


rule score_table:
    input:
        if_outdated("score_table"),
        unpack(lambda wildcards: publication.tables[wildcards.table].inputs),
    output:
        forms=[
            report(results / "tables/{table}.csv", **as_table("{table}", "CSV")),
            report(results / "tables/{table}.tex", **as_table("{table}", "LaTeX")),
            results / "tables/{table}.md",
        ],
    log:
        logs / "score_table/{table}.log",
    wildcard_constraints:
        table=any_of(publication.tables),
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        target=lambda wildcards: publication.tables[wildcards.table].owner.target,
        caption=lambda wildcards: publication.tables[wildcards.table].exhibit.caption,
        layout=project.layout,
    script:
        "../scripts/score_table.py"


rule people_table:
    input:
        if_outdated("people_table"),
        ratings=lambda wildcards: project.benchmark(wildcards).ratings_table,
    output:
        forms=[
            report(results / "tables/{target}_people.csv", **as_table("{target}_people", "CSV")),
            report(results / "tables/{target}_people.tex", **as_table("{target}_people", "LaTeX")),
            results / "tables/{target}_people.md",
        ],
    log:
        logs / "people_table/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        caption="The ratings by the people whom the benchmark's authors asked.",
    script:
        "../scripts/people_table.py"


rule agreement_table:
    input:
        if_outdated("agreement_table"),
        agreement=results / "{target}/human_agreement.csv",
    output:
        forms=[
            report(results / "tables/{target}_agreement.csv", **as_table("{target}_agreement", "CSV")),
            report(results / "tables/{target}_agreement.tex", **as_table("{target}_agreement", "LaTeX")),
            results / "tables/{target}_agreement.md",
        ],
    log:
        logs / "agreement_table/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        caption="The rank correlation between the judge's scores and people's.",
    script:
        "../scripts/agreement_table.py"


rule consensus_table:
    input:
        if_outdated("consensus_table"),
        scorecards=publication.scorecards,
        samples=publication.samples,
    output:
        forms=[
            report(results / "tables/consensus.csv", **as_table("consensus", "CSV")),
            report(results / "tables/consensus.tex", **as_table("consensus", "LaTeX")),
            results / "tables/consensus.md",
        ],
    log:
        logs / "consensus_table.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        targets=[benchmark.target for benchmark in project.with_generators],
        caption="The order that reverses the fewest of the benchmarks' own preferences.",
        layout=project.layout,
    script:
        "../scripts/consensus_table.py"


rule figure:
    input:
        if_outdated("figure"),
        unpack(lambda wildcards: publication.figures[wildcards.figure].inputs),
    output:
        forms=[
            report(results / "tables/figures/{figure}.png", **as_figure("{figure}", "PNG")),
            report(results / "tables/figures/{figure}.pdf", **as_figure("{figure}", "PDF")),
        ],
    log:
        logs / "figure/{figure}.log",
    wildcard_constraints:
        figure=any_of(publication.figures),
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        target=lambda wildcards: publication.figures[wildcards.figure].owner.target,
        caption=lambda wildcards: publication.figures[wildcards.figure].exhibit.caption,
        layout=project.layout,
    script:
        "../scripts/figure.py"


rule write_tables:
    """List the tables and figures of this config."""
    input:
        if_outdated("write_tables"),
        publication.table_files,
    output:
        contents=results / "tables/contents.txt",
    log:
        logs / "write_tables.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        contents=publication.contents_param,
    script:
        "../scripts/write_tables.py"
