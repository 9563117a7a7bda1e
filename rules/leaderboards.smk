for graph in flow.configured:

    rule:
        name:
            f"leaderboard_{graph.target}"
        input:
            graph.scorecards,
        output:
            graph.layout.summary,
            graph.layout.leaderboard("csv"),
        log:
            flow.logs / f"leaderboard/{graph.target}.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            target=graph.target,
            generators=lambda wildcards, graph=graph: graph.generators,
            code=flow.code("leaderboard"),
        script:
            "../scripts/leaderboard.py"
