# Local, because compute nodes often have no internet. It has no outputs, since it writes where the config says.
rule data:
    """Download the benchmarks' public files. What is already there is kept."""
    input:
        if_outdated("data"),
    log:
        logs / "data.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/data.py"


rule write_inputs:
    """The videos to generate for one benchmark."""
    input:
        if_outdated("write_inputs"),
        project.example_files,
    output:
        table=results / "inputs/{target}.csv",
        summary=results / "inputs/{target}.txt",
        frames=directory(results / "inputs/first_frames/{target}"),
    log:
        logs / "write_inputs/{target}.log",
    localrule: True
    conda:
        "../envs/media.yaml"
    params:
        cases=lambda wildcards: benchmark_of(wildcards).inputs_signature,
        settings=lambda wildcards: project.uses("results", "sample", "sample_seed", wildcards.target),
    script:
        "../scripts/write_inputs.py"
