videoscience = flow.graphs["videoscience"]

if videoscience.is_configured:

    rule videoscience_score:
        input:
            shards=videoscience.shard_files,
            judged=videoscience.judged,
            check=videoscience.admitted,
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
