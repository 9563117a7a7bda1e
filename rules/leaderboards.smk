for graph in flow.scored:

    rule:
        name:
            f"leaderboard_{graph.target}"
        input:
            graph.scorecards,
        output:
            graph.layout.summary,
            graph.layout.comparisons,
            [graph.layout.leaderboard(suffix) for suffix in ("csv", "md", "tex")],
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
            ranked=lambda wildcards, graph=graph: graph.ranked,
            code=flow.code("leaderboard"),
        script:
            "../scripts/leaderboard.py"
