from dataclasses import asdict

from worldgauge.report.contents import check_layout
from worldgauge.trackers.sending import require_libraries
from worldgauge.workflow.paths import ANY_GENERATOR, any_of

results = project.results
logs = results / "logs"
timings = results / "logs/benchmarks"
# Each rule's first input. It reruns a job whose params, code, inputs or outputs differ from those in its receipt.
# A benchmark's own rule also depends on that benchmark's whole section of the config, unless it has a param `settings`
# that names what it uses, such as project.uses("<target>.<key>", "media").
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


def clips_of(wildcards):
    return benchmark_of(wildcards).sources.after(generated_first(wildcards))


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


def generated_first(wildcards):
    return project.generate_jobs.marks(wildcards.target)


def weights_checked(own):
    return [results / own.target / "weights/available.txt"] if own.weights else []


def checks_before_long_work(own):
    """Long work waits for the check of the clips only if that check can stop the run.

    Otherwise one changed clip, by outdating the check, would outdate every shard.
    """
    return weights_checked(own) + ([results / own.target / "check.txt"] if own.check_can_stop_run else [])


# Judging


def judge_weights(wildcards):
    return benchmark_of(wildcards).judge_weights(wildcards.role)


def first_target(wildcards):
    """The benchmarks of one job have the same judge."""
    return wildcards.targets.split("+")[0]


def all_to_judge(wildcards):
    """The inputs of the generators' own jobs on these benchmarks."""
    inputs = {}
    for target in wildcards.targets.split("+"):
        own = project.benchmarks[target]
        judged = own.compared if wildcards.get("role") == "second_judge" else own.clip_owners
        inputs[target] = expand(results / target / "{generator}/.clips.json", generator=own.folders(judged))
        inputs[f"{target}_features"] = feature_files(own, own.judge_features)
        inputs[f"{target}_checked"] = [results / target / "check.txt", *weights_checked(own)]
    return inputs


def clips_to_plan(wildcards):
    """The check would stop at a generator that has no videos yet, so then the plan does without it."""
    inputs = {}
    for own in project.planned:
        if own.clip_owners and own.sources.has_any_file:
            folders = own.folders(own.clip_owners)
            inputs[own.target] = expand(results / own.target / "{generator}/.clips.json", generator=folders)
            if not own.sources.awaits_videos:
                inputs[f"{own.target}_checked"] = [results / own.target / "check.txt"]
    for target, compared in project.comparisons.items():
        inputs[f"{target}_judges_checked"] = compared.checks
        if compared.has_any_video:
            inputs[f"{target}_rated"] = [compared.clips]
    return inputs


# What a scorecard is made from


def evaluated_folders(wildcards):
    own = benchmark_of(wildcards)
    return own.folders(own.benchmark.evaluations_needed(project.settings, generator_of(wildcards)))


def is_imported(wildcards):
    return generator_of(wildcards) in benchmark_of(wildcards).imported


def has_plugin_scores(wildcards):
    own, generator = benchmark_of(wildcards), generator_of(wildcards)
    return bool(project.settings.plugins) and generator in own.clip_owners and not own.benchmark.is_unranked(generator)


def is_audited(wildcards):
    return project.settings.audit and benchmark_of(wildcards).has_judge and bool(evaluated_folders(wildcards))


def is_spot_checked(wildcards):
    own = benchmark_of(wildcards)
    return own.has_spot_check_answers and generator_of(wildcards) in own.compared


def checked_trackers(wildcards):
    """A function, so that a missing library stops only the targets that need it, and does so before any work."""
    if not project.uses_conda:
        require_libraries(project.settings.trackers)
    return project.uses("trackers")


# Tables


def checked_contents(targets, wildcards):
    """A function, so that a mistake in the layout stops only the targets that need it."""
    project.require_something_to_score()
    check_layout(contents, project.settings.layout())
    for target in targets:
        project.benchmarks[target].require_table_steps()
    return {target: asdict(contents[target]) for target in targets}


def reported(pattern, category, views):
    """Each view's file, listed in Snakemake's own report."""
    labels = [{"name": view.name, "form": pattern.suffix[1:], "shows": view.caption} for view in views]
    return [report(str(pattern).format(name=each["name"]), category=category, labels=each) for each in labels]


def of_all_tables(name):
    """The input of this name of every benchmark's tables."""
    return [path for each in table_rules for path in each.input[name]]


# Targets


def scorecards(own):
    names = ["scorecard.json", *own.benchmark.scorecards.extra_files]
    return expand(results / own.target / "{generator}/{name}", name=names, generator=own.folders(own.generators))


def all_scores(own):
    """With the leaderboard, the trackers, people's ratings, and how other judges agree."""
    files = scorecards(own)
    if own.generators:
        files.append(results / own.target / "leaderboard.csv")
    if own.generators and project.settings.trackers.named:
        files.append(results / f"trackers/{own.target}.txt")
    if own.ratings_file:
        files.append(results / own.target / "people.txt")
    if own.target in project.comparisons:
        files += project.comparisons[own.target].table_files
    if project.settings.second_judge and own.target in compared_targets:
        files.append(results / "second_judge" / own.target / "summary.txt")
    return files


def only_if(condition, message):
    """An input of a target. It stops the run with the message if that target is asked for in vain."""
    return lambda wildcards: [] if condition else sys.exit(f"worldgauge: {message}")
