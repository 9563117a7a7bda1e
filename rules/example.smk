from worldgauge.example.files import FRAME_FOLDER

if project.example_folder:

    rule render_example:
        input:
            if_outdated("render_example"),
        output:
            project.example_files,
            directory(project.example_folder / FRAME_FOLDER),
        log:
            logs / "render_example.log",
        localrule: True
        conda:
            "../envs/media.yaml"
        threads: 2
        script:
            "../scripts/render_example.py"
