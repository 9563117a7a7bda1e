from worldgauge.benchmarks.worldreasonbench.pairs import PAIRS_OWNER
from worldgauge.benchmarks.worldreasonbench.result_files import result_files

worldreasonbench = flow.graphs["worldreasonbench"]
protocols = flow.settings.worldreasonbench.protocols

if worldreasonbench.generators:

    rule worldreasonbench_score:
        input:
            shards=worldreasonbench.shard_files,
            judged=worldreasonbench.judged,
            check=worldreasonbench.admitted,
            imports=worldreasonbench.import_files,
        output:
            worldreasonbench.scorecards,
            worldreasonbench.per_generator("protocol_results.json"),
            [
                worldreasonbench.per_generator(*result_files(protocols, name == PAIRS_OWNER), generators=[name])
                for name in worldreasonbench.computed
            ],
        log:
            flow.logs / "worldreasonbench_score.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            settings=flow.uses("strict", "worldreasonbench"),
            code=flow.code("worldreasonbench_score"),
        script:
            "../scripts/worldreasonbench_score.py"


if worldreasonbench.ratings_file:

    rule worldreasonbench_people:
        input:
            worldreasonbench.scorecards,
            flow.epoch,
        output:
            worldreasonbench.layout.root / "human_elo.csv",
            worldreasonbench.layout.agreement,
            worldreasonbench.layout.people,
        log:
            flow.logs / "worldreasonbench_people.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            generators=lambda wildcards: worldreasonbench.generators,
            ratings=worldreasonbench.ratings_signature(),
            code=flow.code("worldreasonbench_people"),
        script:
            "../scripts/worldreasonbench_people.py"
