from worldgauge.workflow.project import NOTHING_TO_SCORE

something_to_score = only_if(project.configured, NOTHING_TO_SCORE)
compared_targets = [own.target for own in project.with_judge if own.compared]
spot_checked = [own for own in project.with_judge if own.compared and own.has_spot_check]


every_benchmarks_scores = [path for own in project.configured for path in all_scores(own)]

# Each benchmark is a target, and <target>_score is its scorecards alone.
for target, own in project.benchmarks.items():
    is_configured = only_if(
        own.is_configured, f"the config has nothing for {target}. Give a generator a `{target}` folder."
    )
    for rule_name, files in {target: all_scores(own), f"{target}_score": scorecards(own)}.items():

        rule:
            name:
                rule_name
            input:
                is_configured,
                files,


rule inputs:
    """One table per benchmark of the videos to generate."""
    input:
        only_if(project.with_cases, "the config names no benchmark's tables, so there is nothing to generate."),
        [results / f"inputs/{own.target}.csv" for own in project.with_cases],


rule generate:
    """Make the missing videos with each generator's own command, without scoring them."""
    input:
        only_if(project.has_commands, "no generator of the config has a `generate` command."),
        lambda wildcards: generate_jobs.all_marks(),


rule check:
    """Find and probe every expected clip, without loading a model."""
    input:
        something_to_score,
        [results / own.target / "check.txt" for own in project.with_clips],
        [results / own.target / "features/plugins/metrics.json" for own in project.with_clips if plugins],
        # With ratings but none of their videos, this is what says so.
        [results / own.target / "people.txt" for own in project.with_ratings if not own.generators],
        [compared.check for compared in project.comparisons.values()],


rule weights:
    """Fetch the weights ahead, for compute nodes without internet."""
    input:
        something_to_score,
        [results / own.target / f"weights/{name}.json" for own in project.with_clips for name in own.weights],
        [compared.weight_files(judge) for compared in project.comparisons.values() for judge in compared.asked],


rule audit:
    """Put questions with known answers to the judge."""
    input:
        results / "audit/audit.json",


rule second_judge:
    """How far a second judge agrees with the first."""
    input:
        only_if(project.settings.second_judge, "the config has no `second_judge`."),
        only_if(compared_targets, "no generator's videos are judged, so there is nothing to compare."),
        expand(results / "second_judge/{target}/summary.txt", target=compared_targets),


rule spot_check:
    """Videos and a sheet for people to check the judge by; once it is filled in, the corrected scores."""
    input:
        only_if(spot_checked, "a spot check needs a generator's videos for VideoScience, VQA or WorldReasonBench's QA."),
        [results / "spot_check" / own.target / "sample.txt" for own in spot_checked],
        [results / "spot_check" / own.target / "corrected.txt" for own in spot_checked if own.has_spot_check_answers],


rule tables:
    """The papers' tables, the figures and the consensus ranking."""
    input:
        something_to_score,
        every_benchmarks_scores,
        results / "tables/contents.txt",
        only_if(not without_videos, f"figures.cases: no generator has videos for {', '.join(without_videos)}."),
        strip_files,


rule bundle:
    """One file from which `worldgauge tables` makes the same tables and figures."""
    input:
        results / "bundle.zip",


rule report:
    """A static page for people."""
    input:
        something_to_score,
        every_benchmarks_scores,
        results / "report/index.html",
