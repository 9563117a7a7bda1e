rule report_page:
    """One generator on one benchmark."""
    input:
        unpack(publication.page_inputs),
    output:
        page=results / "report/{target}-{page}.html",
        strips=directory(results / "report/strips/{target}-{page}"),
        receipt=receipts / "report_page/{target}-{page}.json",
    log:
        logs / "report_page/{target}-{page}.log",
    benchmark:
        timings / "report_page/{target}-{page}.tsv"
    wildcard_constraints:
        page="[0-9a-f]+",
    conda:
        "../envs/media.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        code=project.code,
    script:
        "../scripts/report_page.py"


rule write_report:
    input:
        scorecards=publication.scorecards,
        samples=publication.samples,
        comparisons=[benchmark.root / "comparisons.csv" for benchmark in project.with_generators],
        ratings=[benchmark.ratings_table for benchmark in project.with_ratings],
        agreements=[benchmark.root / "human_agreement.csv" for benchmark in project.with_ratings],
        pages=[results / "report" / name for name in publication.page_names],
    output:
        index=results / "report/index.html",
        receipt=receipts / "write_report.json",
    log:
        logs / "write_report.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        scored=[benchmark.target for benchmark in project.with_generators],
        rated=[benchmark.target for benchmark in project.with_ratings],
        code=project.code,
    script:
        "../scripts/write_report.py"
