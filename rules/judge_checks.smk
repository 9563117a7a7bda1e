# Three checks on a judge: questions with known answers, a second judge, and people.
audited_judges = [judge_jobs.config("judge", target) for target in judge_jobs.auditable]


rule audit_judge:
    input:
        if_outdated("audit_judge"),
        counted=expand(results / ".order/caps/{targets}", targets=lambda wildcards: judge_jobs.counted_before_audit),
        asked=expand(results / ".order/judge/{targets}", targets=lambda wildcards: judge_jobs.asked_before_audit),
    output:
        record=results / "audit/audit.json",
        answers=results / "audit/answers.csv",
        summary=results / "audit/audit.txt",
        clips=directory(results / "audit/clips"),
    log:
        logs / "audit_judge.log",
        server=logs / "audit_judge.server.log",
    retries: 0
    conda:
        "../envs/vision.yaml" if any(each.is_embedded for each in audited_judges) else "../envs/judge.yaml"
    threads: 4
    resources:
        mem_mb=max(judge_jobs.mem_mb("judge", target) for target in judge_jobs.auditable),
        runtime=1440,
        judge_jobs=1,
        gpu=max(judge_jobs.gpus("judge", target) for target in judge_jobs.auditable),
        cpus_per_task=max(judge_jobs.server_cpus("judge", target) for target in judge_jobs.auditable),
        nodes=1,
    params:
        targets=lambda wildcards: judge_jobs.audited,
        judges=lambda wildcards: {target: judge_jobs.signed("judge", target) for target in judge_jobs.audited},
        settings=lambda wildcards: project.uses("backbones", *judge_jobs.audited),
    script:
        "../scripts/audit_judge.py"


rule judge_agreement:
    input:
        if_outdated("judge_agreement"),
        first=expand(results / "{{target}}/{generator}/judge", generator=compared_folders),
        second=expand(results / "{{target}}/{generator}/second_judge", generator=compared_folders),
    output:
        agreement=results / "second_judge/{target}/agreement.csv",
        ranks=results / "second_judge/{target}/ranks.csv",
        differences=results / "second_judge/{target}/differences.csv",
        summary=results / "second_judge/{target}/summary.txt",
    log:
        logs / "judge_agreement/{target}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        generators=lambda wildcards: benchmark_of(wildcards).compared,
    script:
        "../scripts/judge_agreement.py"


rule spot_check_sample:
    """It also writes the sheet, which is no output, since Snakemake deletes those before a rerun."""
    input:
        if_outdated("spot_check_sample"),
        clips=expand(results / "{{target}}/{generator}/.clips.json", generator=compared_folders),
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
        key=results / "spot_check/{target}/.key.json",
        judges=expand(results / "{{target}}/{generator}/judge", generator=compared_folders),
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
        generators=lambda wildcards: benchmark_of(wildcards).compared,
        sheets=lambda wildcards: benchmark_of(wildcards).sheets_signature,
    script:
        "../scripts/spot_check_scores.py"
