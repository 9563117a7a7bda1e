from worldgauge.workflow.paths import ANY_GENERATOR, any_of

results = project.results
logs = results / "logs"
timings = results / "logs/benchmarks"
# Each rule's first input. It reruns a job whose params, code, inputs or outputs differ from those in its receipt.
if_outdated = this_run.if_outdated


wildcard_constraints:
    target=any_of(project.benchmarks),
    generator=ANY_GENERATOR,
    shard=r"\d+",


# What the wildcards stand for, and the values that `expand` takes from them. A param that holds a name of the user's
# must be a function too, or Snakemake would take braces in it for a wildcard.


def benchmark_of(wildcards):
    return project.benchmarks[wildcards.target]


def generator_of(wildcards):
    return benchmark_of(wildcards).generator_in(wildcards.generator)


def shards(wildcards):
    return benchmark_of(wildcards).shards


def shard_folders(wildcards):
    return benchmark_of(wildcards).shard_folders


def generator_folders(wildcards):
    return benchmark_of(wildcards).folders(benchmark_of(wildcards).generators)


def compared_folders(wildcards):
    return benchmark_of(wildcards).folders(benchmark_of(wildcards).compared)


# Files that several rules take. `own` is one benchmark under this config.


def feature_files(own, names):
    return expand(results / own.target / "features/{name}/{shard}.json", name=names, shard=own.shards)


def weights_checked(own):
    return [results / own.target / "weights/available.txt"] if own.weights else []


def checks_before_long_work(own):
    """Long work waits for the check of the clips only if that check can stop the run.

    Otherwise one changed clip, by outdating the check, would outdate every shard.
    """
    return weights_checked(own) + ([results / own.target / "check.txt"] if own.check_can_stop_run else [])


def only_if(condition, message):
    """An input of a target. It stops the run with the message if that target is asked for in vain."""
    return lambda wildcards: [] if condition else sys.exit(f"worldgauge: {message}")
