from worldgauge.benchmarks.videoscience.evidence import evidence_sources

videoscience = project.benchmarks["videoscience"]
evidence_weights = expand(results / "videoscience/weights/{name}.json", name=evidence_sources(project.settings))


rule videoscience_evidence:
    input:
        if_outdated("videoscience_evidence"),
        shard=results / "videoscience/clips/{shard}.json",
        weights=evidence_weights,
        checks=lambda wildcards: checks_before_long_work(videoscience),
    output:
        features=results / "videoscience/features/evidence/{shard}.json",
    log:
        logs / "videoscience_evidence/{shard}.log",
    benchmark:
        timings / "videoscience_evidence/{shard}.tsv"
    conda:
        "../envs/vision.yaml"
    threads: 4
    resources:
        mem_mb=lambda wildcards, attempt: 16000 * attempt,
        runtime=lambda wildcards, attempt: 720 * attempt,
        gpu=project.gpus_for(evidence_weights),
    params:
        settings=project.uses("videoscience.evidence", "backbones.precision"),
    script:
        "../scripts/videoscience_evidence.py"


rule videoscience_evaluate:
    input:
        if_outdated("videoscience_evaluate"),
        clips=results / "videoscience/{generator}/.clips.json",
        check=results / "videoscience/check.json",
        judge=results / "videoscience/{generator}/judge",
        weights=evidence_weights,
        evidence=feature_files(videoscience, videoscience.judge_features),
    output:
        evaluation=results / "videoscience/{generator}/.evaluation.json",
        rubric=results / "videoscience/{generator}/metrics/rubric.csv",
        by_field=results / "videoscience/{generator}/metrics/by_field.csv",
        judge_results=results / "videoscience/{generator}/videoscience_judge_results.json",
        reports=directory(results / "videoscience/{generator}/reports"),
    log:
        logs / "videoscience_evaluate/{generator}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/videoscience_evaluate.py"


rule videoscience_people:
    input:
        if_outdated("videoscience_people"),
        samples=expand(
            results / "videoscience/{generator}/per_sample_scores.jsonl",
            generator=videoscience.folders(videoscience.generators),
        ),
    output:
        ratings=results / "videoscience/human_means.csv",
        agreement=results / "videoscience/human_agreement.csv",
        summary=results / "videoscience/people.txt",
    log:
        logs / "videoscience_people.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        ratings=lambda wildcards: videoscience.ratings_signature,
        generators=lambda wildcards: videoscience.generators,
    script:
        "../scripts/videoscience_people.py"
