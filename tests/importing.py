"""Imports results through the library's own stages, without Snakemake's start-up."""

import importlib

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.scoring.scorecard import read_scorecard
from worldgauge.settings.validation import validate
from worldgauge.stages.imports import import_results


def imported(folder, benchmark, path, **options):
    entry = {"benchmark": benchmark, "path": str(path), "generator": "back", **options}
    settings = validate({"results": str(folder / "imported"), "imports": [entry]})
    target = settings.imports[0].benchmark
    import_results(settings, BENCHMARKS[target])
    importlib.import_module(f"worldgauge.benchmarks.{target}.score").score(settings, [])
    return read_scorecard(settings.layout(target), "back")


def assert_imports_back(project, target, generator, *parts):
    """The generator's folder gives all of its scores; each of `parts` alone gives its share of them."""
    folder, scores = project.results / target / generator, project.scores(generator, target)
    for path in [folder, folder / "scorecard.json", *(folder / part for part in parts)]:
        back = imported(project.folder, target, path)["metrics"]["leaderboard"]
        if path.name in (generator, "scorecard.json"):
            assert back.keys() == scores.keys(), path
        else:
            back.pop("memobench_average", None)
        assert back and all(abs(value - scores[name]) < 1e-4 for name, value in back.items()), path
