from functools import partial

from worldgauge.report.contents import cases_called, strip_spec

strip_targets = [
    own.target for own in project.configured if own.compared and own.target in project.settings.figures.cases
]
without_videos = [target for target in project.settings.figures.cases if target not in strip_targets]
strip_files = [results / f"tables/figures/{strip_spec(target).name}.pdf" for target in strip_targets]


def checked_cases(own, wildcards):
    """A function, so that a wrong case stops only the targets that need it, and does so before any work."""
    names = project.settings.figures.cases[own.target]
    if not project.settings.example:  # its cases are rendered during the run
        cases_called(own.target, own.sources.listing.cases, names)
    return names


for target in strip_targets:
    own = project.benchmarks[target]

    rule:
        name:
            f"{target}_strip"
        input:
            if_outdated(f"{target}_strip"),
            scorecards=getattr(rules, f"{target}_tables").input.scorecards,
            samples=getattr(rules, f"{target}_tables").input.samples,
            clips=expand(results / target / "{generator}/.clips.json", generator=own.folders(own.compared)),
        output:
            png=reported(results / "tables/figures/{name}.png", "Figures", [strip_spec(target)]),
            pdf=reported(results / "tables/figures/{name}.pdf", "Figures", [strip_spec(target)]),
        log:
            logs / f"strip/{target}.log",
        conda:
            "../envs/strips.yaml"
        resources:
            mem_mb=lambda wildcards, attempt: 2000 * attempt,
            runtime=lambda wildcards, attempt: 30 * attempt,
        params:
            contents=partial(checked_contents, [target]),
            cases=partial(checked_cases, own),
            rows=project.layout["rows"],
            settings=project.uses("figures.width", "figures.frames", "media"),
        script:
            "../scripts/strip.py"
