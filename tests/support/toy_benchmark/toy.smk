rule toy:
    input:
        project.benchmarks["toy"].everything,


rule toy_evaluate:
    input:
        clips=results / "toy/{generator}/.clips.json",
        check=results / "toy/check.json",
        admitted=results / "toy/check.txt",
    output:
        evaluation=results / "toy/{generator}/.evaluation.json",
        receipt=receipts / "toy_evaluate/{generator}.json",
    log:
        logs / "toy_evaluate/{generator}.log",
    conda:
        "../envs/media.yaml"
    params:
        code=project.code,
    script:
        "../src/worldgauge/benchmarks/toy/toy_evaluate.py"
