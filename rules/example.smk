if flow.example:

    rule render_example:
        output:
            flow.example,
        log:
            flow.logs / "render_example.log",
        localrule: True
        conda:
            "../envs/media.yaml"
        threads: 2
        resources:
            mem_mb=1000,
            runtime=10,
        params:
            code=flow.code("render_example"),
        script:
            "../scripts/render_example.py"
