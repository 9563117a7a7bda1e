"""Finds the entries of a judge's `skip` that name no item.

They only get a warning, since `sample` or `ids` may have left out an item that a larger run has.
"""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.listing import REFERENCE, Listing
from worldgauge.errors import UserError, some_of
from worldgauge.settings.judge import JudgeSettings
from worldgauge.workflow.project import Project

OF_NO_GENERATOR = ("audit/", "questions/")


def unmatched_skips(project: Project) -> list[str]:
    """A warning for each judge that has any."""
    warnings: list[str] = []
    with suppress(UserError, OSError):  # the targets that need a benchmark's tables say what is wrong with them
        for section, entries, items in _skips(project):
            unmatched = [each for each in entries if each not in items and not each.startswith(OF_NO_GENERATOR)]
            if unmatched:
                nearest = difflib.get_close_matches(unmatched[0], sorted(items), n=1, cutoff=0)
                hint = f" An item is written like {nearest[0]}." if nearest else ""
                warnings.append(f"{section}.skip: no item of this run is called {some_of(unmatched)}.{hint}")
    return warnings


def _skips(project: Project) -> Iterator[tuple[str, list[str], Collection[str]]]:
    """Each section that has a `skip`, with its entries, and with the items of the benchmarks that it holds for."""
    settings = project.settings
    by_section: dict[str, tuple[list[str], set[str]]] = {}
    if project.comparisons and settings.judge.skip:  # those judges do not inherit it
        by_section["judge"] = (settings.judge.skip, set())
    for own in project.with_judge:
        override = settings.judge_override(own.target)
        section = f"{own.target}.judge" if override and "skip" in override.model_fields_set else "judge"
        for key, judge in {section: settings.judge_of(own.target), "second_judge": settings.second_judge}.items():
            if judge and judge.skip:
                _, items = by_section.setdefault(key, (judge.skip, set()))
                items.update(_items(own.benchmark, own.sources.listing, own.controls))
    yield from ((section, entries, items) for section, (entries, items) in by_section.items())
    for target, compared in project.comparisons.items():
        benchmark = project.benchmarks[target].benchmark
        for name, given in required(benchmark.judge_comparison).judges(settings).items():
            if isinstance(given, JudgeSettings) and given.skip:
                yield f"{target}.judges.{name}", given.skip, set(_items(benchmark, compared.listing, []))


def _items(benchmark: AnyBenchmark, listing: Listing[Any], controls: Iterable[str]) -> Iterator[str]:
    clips = [(slot.owner, slot.id, slot.case) for slot in listing.slots if slot.owner != REFERENCE]
    clips += [(owner, name, name) for owner in controls for name, case in listing.cases.items() if case.is_generated]
    for owner, clip, case in clips:
        for item in [clip, *required(benchmark.judging).other_items(listing.cases[case])]:
            yield f"{owner}/{item}"
