rule toy_evaluate:
    input:
        if_outdated("toy_evaluate"),
        clips=results / "toy/{generator}/.clips.json",
        check=results / "toy/check.json",
        clips_checked=results / "toy/check.txt",
    output:
        evaluation=results / "toy/{generator}/.evaluation.json",
        per_clip=results / "toy/{generator}/metrics/brightness.csv",
    log:
        logs / "toy_evaluate/{generator}.log",
    conda:
        "../envs/media.yaml"
    script:
        "../src/worldgauge/benchmarks/toy/toy_evaluate.py"
