rule start_run:
    """Before any outdated job: make sure that no file of the user's is in the way."""
    input:
        this_run.requested_mark,
    output:
        touch(this_run.started_mark),
    log:
        this_run.started_mark.with_suffix(".log"),
    priority: 100
    retries: 0
    localrule: True
    conda:
        "../envs/tables.yaml"
    # Every core, so that no other job starts beside it.
    threads: 1024
    script:
        "../scripts/start_run.py"
