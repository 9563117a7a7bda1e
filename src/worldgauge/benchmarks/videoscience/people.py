"""The mean ratings of the benchmark's expert raters, as a file and as a table, and how the judge agrees with them."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from worldgauge.benchmarks.abilities import HumanRatings
from worldgauge.benchmarks.videoscience.metrics import (
    AVERAGE,
    DIMENSIONS,
    METRIC_SET,
    METRICS,
    MODEL_NAMES,
    RATED,
    by_metric,
    with_overall,
)
from worldgauge.benchmarks.videoscience.settings import own_settings
from worldgauge.errors import UserError, some_of
from worldgauge.io.documents import as_row, read_document
from worldgauge.io.outputs import read_csv
from worldgauge.io.rows import plain_id
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.human_agreement import Agreement, PeopleFiles, agreement, no_agreement
from worldgauge.scoring.scorecard import read_samples
from worldgauge.settings.layout import RowStyle
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.leaderboard.table import Table

_RUNS = 3
_RATED_ONCE = ("veo3",)  # the study has one run of it for most prompts
_KEYS = [dimension.key for dimension in DIMENSIONS]
Ratings = dict[str, dict[str, dict[str, list[float | None]]]]  # by prompt, reply key and generator: one per run


class VideoScienceRatings(HumanRatings):
    table_name = "human_means.csv"

    def file(self, settings: Settings) -> str | None:
        return own_settings(settings).human_ratings

    def table(self, path: Path) -> "Table":
        import pandas as pd

        from worldgauge.leaderboard.score_table import column_of
        from worldgauge.leaderboard.table import LEGEND, Table, span_of

        ratings = pd.DataFrame(read_csv(path)).astype({"mean": float, "n": int})
        means = ratings.pivot(index="generator", columns="dimension", values="mean")
        cells = means[[dimension.key for dimension in DIMENSIONS]]
        columns = [column_of(dimension.metric, METRIC_SET) for dimension in DIMENSIONS]
        count = f"Each mean rests on {span_of(ratings['n'].tolist())} ratings."
        return Table(
            "VideoScience-Bench: people's mean ratings",
            cells,
            columns,
            [LEGEND, Note(count, "legend", count)],
            styles={name: RowStyle(label=label) for name, label in MODEL_NAMES.items()},
            ids={name: name for name in MODEL_NAMES},
        )


def write_people(ratings_file: Path, sample_files: Mapping[str, Path], files: PeopleFiles) -> None:
    """`sample_files` has each scored generator's per-sample scores."""
    ratings, generators, warnings = complete_ratings(ratings_file)
    rows = []
    for generator in generators:
        for key in sorted(_KEYS):
            given = [value for prompt in ratings.values() for value in prompt[key][generator] if value is not None]
            rows.append({"generator": generator, "dimension": key, "mean": round(fmean(given), 6), "n": len(given)})
    summary = [f"People's ratings of {len(generators)} generators on {len(ratings)} prompts: {files.ratings}"]
    summary += [f"Warning: {warning}" for warning in warnings]
    matches = {name: rated for name in sample_files for rated in generators if name.casefold() == rated.casefold()}
    agreements = _agreements(sample_files, ratings, matches)
    files.write(rows, agreements or [no_agreement(AVERAGE.id, _why_unjudged(generators, list(matches)))], summary)


def complete_ratings(path: Path) -> tuple[Ratings, list[str], list[str]]:
    """The prompts on which every generator has all of its ratings; those generators; and what is odd in the file."""
    ratings = _read_ratings(path)
    cells = [cell for prompt in ratings.values() for cell in prompt.values() if cell]
    counts = Counter(name for cell in cells for name in cell)
    # A generator is a key that most cells have. It needs as many runs as it has at most, up to the study's three.
    generators = sorted(name for name, count in counts.items() if 2 * count > len(cells))
    needed = {
        name: 1 if name in _RATED_ONCE else min(_RUNS, max(1, *(_count(cell.get(name, [])) for cell in cells)))
        for name in generators
    }
    complete = {
        name: prompt
        for name, prompt in ratings.items()
        if all(_count(prompt.get(key, {}).get(who, [])) >= needed[who] for key in _KEYS for who in generators)
    }
    if not complete or not generators:
        raise UserError(f"{path}: no prompt has all of its ratings on all of {', '.join(_KEYS)}.")
    warnings = []
    if strays := sorted(set(counts) - set(generators)):
        warnings.append(f"{path} has stray keys in place of generators, which are left out: {some_of(strays)}.")
    used = [value for prompt in complete.values() for key in _KEYS for who in generators for value in prompt[key][who]]
    if odd := sum(value is not None and not 1 <= value <= 4 for value in used):
        warnings.append(f"{odd} rating(s) lie outside 1 to 4. They are included, as in the published means.")
    return complete, generators, warnings


def _read_ratings(path: Path) -> Ratings:
    ratings: Ratings = {}
    for name, prompt in _members(read_document(path), str(path)).items():
        by_key = ratings[plain_id(name)] = {}
        for key, cell in _members(prompt, f"{path}, {name}").items():
            where = f"{path}, {name}, {key}"
            by_key[key] = {who: _by_run(given, f"{where}, {who}") for who, given in _members(cell, where).items()}
    return ratings


def _members(value: Any, where: str) -> dict[str, Any]:
    """Of a JSON object, with their keys as they are written."""
    as_row(value or {}, where)  # refuses anything else
    return value or {}


def _by_run(value: object, where: str) -> list[float | None]:
    listed = value if isinstance(value, list) else [value]
    return [as_row({"rating": rating}, where).number("rating") for rating in listed]


def _count(runs: list[float | None]) -> int:
    return sum(value is not None for value in runs)


def _agreements(sample_files: Mapping[str, Path], ratings: Ratings, matches: dict[str, str]) -> list[Agreement]:
    """`matches` gives the raters' name for each scored generator that they rated."""
    observed: dict[str, list[tuple[str, float, float]]] = {metric: [] for metric in METRICS}
    for generator, rated_name in matches.items():
        for sample in read_samples(sample_files[generator]):
            human = _mean_ratings(ratings, rated_name, sample)
            if human and set(RATED) <= set(sample.values):
                for metric, value in with_overall(sample.values).items():
                    observed[metric].append((generator, value, human[metric]))
    return [row for metric, triples in observed.items() for row in agreement(metric, triples)]


def _mean_ratings(ratings: Ratings, generator: str, sample: Sample) -> dict[str, float] | None:
    """On the runs that both the judge and people rated."""
    if sample.id not in ratings:
        return None
    judged_runs = sample.labels.get("runs") or range(1, _RUNS + 1)
    means = {}
    for key in _KEYS:
        by_run = enumerate(ratings[sample.id][key][generator], start=1)
        given = [value for run, value in by_run if run in judged_runs and value is not None]
        if not given:
            return None
        means[key] = fmean(given)
    return with_overall(by_metric(means))


def _why_unjudged(rated: list[str], matched: list[str]) -> str:
    if matched:
        return f"The judge scored no prompt and run of {some_of(matched)} that people rated."
    return f"No rated generator was judged. To compare the judge with people, name one as they do: {some_of(rated, 8)}."
