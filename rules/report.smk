rule previews:
    """A small copy of each clip of a shard, from the store where it is there already."""
    input:
        if_outdated("previews"),
        shards=lambda wildcards: project.benchmark(wildcards).shard_with_controls(wildcards.shard),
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
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        settings=project.uses("report.preview_side", "report.preview_frames"),
    script:
        "../scripts/previews.py"


rule report_cases:
    """One benchmark's page of cases, with its data."""
    input:
        if_outdated("report_cases"),
        unpack(publication.explorer_inputs),
    output:
        page=results / "report/{target}.html",
        data=directory(results / "report/data/{target}"),
    log:
        logs / "report_cases/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        rows=project.layout["rows"],
    script:
        "../scripts/report_cases.py"


rule report_page:
    """One generator on one benchmark."""
    input:
        if_outdated("report_page"),
        unpack(publication.page_inputs),
    output:
        page=results / "report/{target}-{page}.html",
    log:
        logs / "report_page/{target}-{page}.log",
    wildcard_constraints:
        page="[0-9a-f]+",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        rows=project.layout["rows"],
    script:
        "../scripts/report_page.py"


rule write_report:
    input:
        if_outdated("write_report"),
        scorecards=publication.scorecards,
        samples=publication.samples,
        comparisons=publication.comparisons_of_models,
        ratings=[benchmark.ratings_table for benchmark in project.with_ratings],
        agreements=[benchmark.root / "human_agreement.csv" for benchmark in project.with_ratings],
        figures=publication.first_page_figures,
        pages=[results / "report" / name for name in publication.page_names],
        cases=[results / "report" / f"{benchmark.target}.html" for benchmark in project.with_generators],
    output:
        index=results / "report/index.html",
        figures=directory(results / "report/figures"),
    log:
        logs / "write_report.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        scored=[benchmark.target for benchmark in project.with_generators],
        rated=[benchmark.target for benchmark in project.with_ratings],
        layout=project.layout,
    script:
        "../scripts/write_report.py"
