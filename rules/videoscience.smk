from worldgauge.benchmarks.videoscience.evidence_table import evidence_sources

videoscience = flow.graphs["videoscience"]


rule videoscience_evidence:
    input:
        shard=videoscience.layout.shard("{shard}"),
        weights=videoscience.weight_files(evidence_sources(flow.settings)),
        checks=[videoscience.gate, *videoscience.weights_checked],
    output:
        videoscience.layout.features("evidence", "{shard}"),
    log:
        flow.logs / "videoscience_evidence/{shard}.log",
    conda:
        "../envs/vision.yaml"
    threads: 4
    resources:
        mem_mb=lambda wildcards, attempt: 16000 * attempt,
        runtime=lambda wildcards, attempt: 240 * attempt,
        gpu=flow.gpus_for(evidence_sources(flow.settings)),
    params:
        settings=flow.uses("videoscience.evidence", "backbones.precision"),
        code=flow.code("videoscience_evidence"),
    script:
        "../scripts/videoscience_evidence.py"


if videoscience.generators:

    rule videoscience_score:
        input:
            shards=videoscience.shard_files,
            judged=videoscience.judged,
            check=videoscience.admitted,
            imports=videoscience.import_files,
        output:
            videoscience.scorecards,
            videoscience.computed_files("videoscience_judge_results.json", "metrics/rubric.csv", "metrics/by_field.csv"),
            [directory(folder) for folder in videoscience.computed_files("reports")],
        log:
            flow.logs / "videoscience_score.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            settings=flow.uses("strict", "videoscience"),
            code=flow.code("videoscience_score"),
        script:
            "../scripts/videoscience_score.py"


if videoscience.ratings_file:

    rule videoscience_people:
        input:
            videoscience.scorecards,
            flow.epoch,
        output:
            videoscience.layout.root / "human_means.csv",
            videoscience.layout.agreement,
            videoscience.layout.people,
        log:
            flow.logs / "videoscience_people.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            generators=lambda wildcards: videoscience.generators,
            ratings=videoscience.ratings_signature(),
            code=flow.code("videoscience_people"),
        script:
            "../scripts/videoscience_people.py"
