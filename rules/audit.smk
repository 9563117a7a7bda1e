is_any_embedded = any(project.judging.is_embedded("judge", target) for target in project.judging.auditable)


rule audit:
    """Put questions with known answers to the judge."""
    input:
        project.judging.audit_file,


rule audit_judge:
    input:
        if_outdated("audit_judge"),
        project.judging.before_audit,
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
        "../envs/vision.yaml" if is_any_embedded else "../envs/judge.yaml"
    threads: 4
    resources:
        mem_mb=max(project.judging.mem_mb("judge", target) for target in project.judging.auditable),
        runtime=1440,
        judge_jobs=1,
        gpu=max(project.judging.gpus("judge", target) for target in project.judging.auditable),
        cpus_per_task=max(project.judging.server_cpus("judge", target) for target in project.judging.auditable),
        nodes=1,
    params:
        targets=lambda wildcards: project.judging.audited,
        judges=lambda wildcards: {target: project.judging.signed("judge", target) for target in project.judging.audited},
        settings=lambda wildcards: project.uses("backbones", *project.judging.audited),
    script:
        "../scripts/audit_judge.py"
