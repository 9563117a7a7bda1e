from snakemake.utils import min_version

from worldgauge.workflow.flow import Flow

min_version("9.27")


configfile: os.path.join(workflow.basedir, "config", "config.yaml")


flow = Flow.or_exit(workflow, config)
config.update(flow.config)


include: "rules/resources.smk"
include: "rules/example.smk"
include: "rules/check.smk"
include: "rules/weights.smk"
include: "rules/imports.smk"
include: "rules/judge.smk"
include: "rules/memobench.smk"
include: "rules/videoscience.smk"
include: "rules/worldreasonbench.smk"
include: "rules/leaderboards.smk"
include: "rules/publication.smk"


onstart:
    flow.on_start()


onsuccess:
    flow.on_success()


onerror:
    flow.on_error()


rule all:
    """Everything that the config has inputs for."""
    default_target: True
    input:
        [flow.results_of(graph.target) for graph in flow.configured],
        rules.write_tables.output,
        rules.write_report.output,


rule check:
    """Find and probe every expected clip, without loading a model."""
    input:
        [graph.admitted + graph.manifests for graph in flow.computed],


rule weights:
    """Fetch the weights ahead, for compute nodes without internet."""
    input:
        [graph.weight_files() for graph in flow.computed],


rule tables:
    """The papers' tables, the figures and the consensus ranking."""
    input:
        rules.write_tables.output,


rule report:
    """A static page for people."""
    input:
        rules.write_report.output,


for target in flow.graphs:

    rule:
        """Scorecards and the leaderboard of one benchmark."""
        name:
            target
        input:
            lambda wildcards, target=target: flow.results_of(target),
