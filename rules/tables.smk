from worldgauge.workflow.publication import Publication, as_figure, as_table

publication = Publication(project)


rule score_table:
    input:
        unpack(lambda wildcards: publication.tables[wildcards.table].inputs),
    output:
        forms=[
            report(results / "tables/{table}.csv", **as_table("{table}", "CSV")),
            report(results / "tables/{table}.tex", **as_table("{table}", "LaTeX")),
            results / "tables/{table}.md",
        ],
        receipt=receipts / "score_table/{table}.json",
    log:
        logs / "score_table/{table}.log",
    wildcard_constraints:
        table=any_of(publication.tables),
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        target=lambda wildcards: publication.tables[wildcards.table].owner.target,
        caption=lambda wildcards: publication.tables[wildcards.table].exhibit.caption,
        layout=project.layout,
        code=project.code,
    script:
        "../scripts/score_table.py"


rule people_table:
    input:
        ratings=lambda wildcards: project.benchmark(wildcards).ratings_table,
    output:
        forms=[
            report(results / "tables/{target}_people.csv", **as_table("{target}_people", "CSV")),
            report(results / "tables/{target}_people.tex", **as_table("{target}_people", "LaTeX")),
            results / "tables/{target}_people.md",
        ],
        receipt=receipts / "people_table/{target}.json",
    log:
        logs / "people_table/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        caption="The ratings by the people whom the benchmark's authors asked.",
        code=project.code,
    script:
        "../scripts/people_table.py"


rule agreement_table:
    input:
        agreement=results / "{target}/human_agreement.csv",
    output:
        forms=[
            report(results / "tables/{target}_agreement.csv", **as_table("{target}_agreement", "CSV")),
            report(results / "tables/{target}_agreement.tex", **as_table("{target}_agreement", "LaTeX")),
            results / "tables/{target}_agreement.md",
        ],
        receipt=receipts / "agreement_table/{target}.json",
    log:
        logs / "agreement_table/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        caption="The rank correlation between the judge's scores and people's.",
        code=project.code,
    script:
        "../scripts/agreement_table.py"


rule consensus_table:
    input:
        scorecards=publication.scorecards,
        samples=publication.samples,
    output:
        forms=[
            report(results / "tables/consensus.csv", **as_table("consensus", "CSV")),
            report(results / "tables/consensus.tex", **as_table("consensus", "LaTeX")),
            results / "tables/consensus.md",
        ],
        receipt=receipts / "consensus_table.json",
    log:
        logs / "consensus_table.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        targets=[benchmark.target for benchmark in project.with_generators],
        caption="The order that reverses the fewest of the benchmarks' own preferences.",
        layout=project.layout,
        code=project.code,
    script:
        "../scripts/consensus_table.py"


rule figure:
    input:
        unpack(lambda wildcards: publication.figures[wildcards.figure].inputs),
    output:
        forms=[
            report(results / "tables/figures/{figure}.png", **as_figure("{figure}", "PNG")),
            report(results / "tables/figures/{figure}.pdf", **as_figure("{figure}", "PDF")),
        ],
        receipt=receipts / "figure/{figure}.json",
    log:
        logs / "figure/{figure}.log",
    wildcard_constraints:
        figure=any_of(publication.figures),
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        target=lambda wildcards: publication.figures[wildcards.figure].owner.target,
        caption=lambda wildcards: publication.figures[wildcards.figure].exhibit.caption,
        layout=project.layout,
        code=project.code,
    script:
        "../scripts/figure.py"


rule write_tables:
    """List the tables and figures of this config."""
    input:
        publication.table_files,
    output:
        contents=results / "tables/contents.txt",
        receipt=receipts / "write_tables.json",
    log:
        logs / "write_tables.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        contents=publication.contents_param,
        code=project.code,
    script:
        "../scripts/write_tables.py"
