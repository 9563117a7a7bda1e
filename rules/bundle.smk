rule write_bundle:
    """Pack all that the tables need, without paths of this machine."""
    input:
        unpack(publication.bundle_inputs),
    output:
        bundle=results / "bundle.zip",
        receipt=receipts / "write_bundle.json",
    log:
        logs / "write_bundle.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        contents=publication.contents_param,
        layout=project.layout,
        code=project.code,
    script:
        "../scripts/write_bundle.py"
