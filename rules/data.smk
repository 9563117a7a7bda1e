# Local, because compute nodes often have no internet. It has no outputs, since it writes where the config says.
rule data:
    """Download the benchmarks' public files. What is already there is kept."""
    log:
        logs / "data.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=1440,
    script:
        "../scripts/data.py"


rule write_inputs:
    """The videos to generate for one benchmark."""
    input:
        project.example_files,
    output:
        table=results / "inputs/{target}.csv",
        summary=results / "inputs/{target}.txt",
        frames=directory(results / "inputs/first_frames/{target}"),
        receipt=receipts / "write_inputs/{target}.json",
    log:
        logs / "write_inputs/{target}.log",
    localrule: True
    conda:
        "../envs/media.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        cases=lambda wildcards: project.benchmark(wildcards).inputs_signature(),
        settings=lambda wildcards: project.uses("results", "sample", "sample_seed", wildcards.target),
        code=project.code,
    script:
        "../scripts/write_inputs.py"
