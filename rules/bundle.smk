rule write_bundle:
    """Pack all that the tables need, without paths of this machine."""
    input:
        if_outdated("write_bundle"),
        unpack(publication.bundle_inputs),
    output:
        bundle=results / "bundle.zip",
    log:
        logs / "write_bundle.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        contents=publication.contents_param,
        layout=project.layout,
    script:
        "../scripts/write_bundle.py"
