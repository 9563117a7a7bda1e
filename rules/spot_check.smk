rule spot_check:
    """Videos and a sheet for people to check the judge by; once it is filled in, the corrected scores."""
    input:
        project.judging.spot_checks,


rule spot_check_sample:
    """It also writes the sheet, which is no output, since Snakemake deletes those before a rerun."""
    input:
        if_outdated("spot_check_sample"),
        clips=lambda wildcards: project.benchmark(wildcards).of_compared(".clips.json"),
        clips_checked=results / "{target}/check.txt",
    output:
        key=results / "spot_check/{target}/.key.json",
        videos=directory(results / "spot_check/{target}/videos"),
        summary=results / "spot_check/{target}/sample.txt",
    log:
        logs / "spot_check_sample/{target}.log",
    conda:
        "../envs/media.yaml"
    threads: 4
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 60 * attempt,
    params:
        settings=project.uses("spot_check"),
    script:
        "../scripts/spot_check_sample.py"


rule spot_check_scores:
    input:
        if_outdated("spot_check_scores"),
        key=rules.spot_check_sample.output.key,
        judges=lambda wildcards: project.benchmark(wildcards).of_compared("judge"),
    output:
        corrections=results / "spot_check/{target}/.corrections.json",
        table=results / "spot_check/{target}/corrected.csv",
        summary=results / "spot_check/{target}/corrected.txt",
    log:
        logs / "spot_check_scores/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        generators=lambda wildcards: project.benchmark(wildcards).compared,
        sheets=project.judging.sheets_signature,
    script:
        "../scripts/spot_check_scores.py"
