from worldgauge.example.files import FRAME_FOLDER

if project.example_folder:

    rule render_example:
        output:
            project.example_files,
            directory(project.example_folder / FRAME_FOLDER),
            receipt=receipts / "render_example.json",
        log:
            logs / "render_example.log",
        localrule: True
        conda:
            "../envs/media.yaml"
        threads: 2
        resources:
            mem_mb=1000,
            runtime=10,
        params:
            code=project.code,
        script:
            "../scripts/render_example.py"
