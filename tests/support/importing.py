"""Imports results through the library's own stages, without Snakemake's start-up."""

from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.io.outputs import read_json
from worldgauge.scoring.scorecard import ScorecardFiles
from worldgauge.stages.imports import import_results
from worldgauge.stages.scorecard_assembly import ScoreSources, make_scorecard


def imported(folder, benchmark, path, **options):
    entry = {"benchmark": benchmark, "path": str(path), "generator": "back", **options}
    results = folder / "imported"
    settings = validate({"results": str(results), "imports": [entry]})
    benchmark = BENCHMARKS[settings.imports[0].benchmark]
    files = ScorecardFiles(results / "scorecard.json", results / "metrics.jsonl", results / "samples.jsonl")
    import_results(settings, benchmark, results / "imports.json")
    make_scorecard(settings, benchmark, "back", ScoreSources([], results / "imports.json"), files)
    return read_json(files.scorecard)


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
