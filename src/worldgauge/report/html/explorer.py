"""A benchmark's page of cases, and the data that its scripts search and show."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.leaderboard.plotting import look_of
from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.breakdowns import Breakdowns, ByGroup, Scores, groups_by_case
from worldgauge.report.html.case_files import CaseFile, CaseFiles
from worldgauge.report.html.differences import Differences, read_differences
from worldgauge.report.html.item_scores import ItemScores, item_scores
from worldgauge.report.html.rendering import checkpoint_key, page_id, scale_of, write_page, write_page_data
from worldgauge.report.html.rows import Row, Rows
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.generators import control_meaning


@dataclass
class _Result:
    """One run on one case."""

    values: list[float | None] = field(default_factory=list)  # one for each metric, or none at all
    unscored: str = ""  # why, if any part is
    flagged: str = ""
    questions: list[tuple[str, str, int | None]] = field(default_factory=list)  # type, difficulty and score


@dataclass
class _CaseRow:
    id: str
    file: str
    prompt: str
    facets: dict[str, list[str]]
    results: list[_Result | None]  # one for each run; None where it was not asked for this case


def write_explorer(results: BenchmarkResults, rows: Rows, hider: PathHider, folder: Path) -> None:
    """Writes `<target>.html` and `data/<target>/` into the report's folder. Only the listing is loaded at first."""
    benchmark, leaderboard, files = results.benchmark, rows.leaderboard, CaseFiles(results, hider)
    data_folder = f"data/{benchmark.target}"
    # As they were given, since the leaderboard may set some of their cases aside.
    runs = results.ranked
    scores = item_scores(leaderboard.metric_set, runs)
    cases = _Cases(benchmark, runs, files, scores, hider).by_case
    for name, case in cases.items():
        write_page_data(folder / data_folder / f"{case.file}.js", asdict(files.by_case.get(name) or CaseFile()))

    facets = groups_by_case({name: case.facets for name, case in cases.items()}, benchmark.report.facets)
    breakdowns, differences = Breakdowns(rows, facets), read_differences(results, rows)
    for metric in scores.metrics:
        path = folder / data_folder / f"{_file_of(metric)}.js"
        write_page_data(path, _numbers(metric, rows, breakdowns, differences))

    with_videos = {own.generator for own in files.owners}
    listing = {
        "metrics": [_metric(benchmark, scores, metric) for metric in scores.metrics],
        "runs": [_run(entry, rows, entry.name in with_videos) for entry in runs],
        "rows": [_row(row, rows, runs) for row in rows.choices],
        "facets": [{"id": name, "name": title} for name, title in benchmark.report.facets.items()],
        "cases": [asdict(case) for case in cases.values()],
        "questions": {"groups": _by_group(breakdowns.by_question()), "unranked": breakdowns.unranked_on_questions()},
        "referenceLabel": benchmark.case_type.reference_label,
    }
    write_page_data(folder / data_folder / "listing.js", listing)
    page = folder / f"{benchmark.target}.html"
    write_page(page, "explorer.html", metric_set=leaderboard.metric_set, data_folder=data_folder)


class _Cases:
    """Collects a row for each case, with every run's result on it."""

    def __init__(
        self, benchmark: AnyBenchmark, entries: list[Entry], cases: CaseFiles, scores: ItemScores, hider: PathHider
    ) -> None:
        self._benchmark, self._shown, self._count = benchmark, hider.in_text, len(entries)
        self.by_case: dict[str, _CaseRow] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        positions = {entry.name: position for position, entry in enumerate(entries)}
        for own in cases.owners:
            for name, clip in own.clips.items():
                result = self._result(own.case_of[name], positions[own.generator], vars(own.case(name)))
                self.by_case[own.case_of[name]].prompt = own.case(name).generator_prompt
                if not clip.ok:
                    result.unscored = "the clip is missing" if clip.status == "missing" else self._shown(clip.reason)
                warnings = [clip.flag, *(caveat.text for caveat in own.caveats(name))]
                result.flagged = self._shown("; ".join(filter(None, [result.flagged, *warnings])))
        for position, entry in enumerate(entries):
            self._add_scores(entry, position, scores.values[entry.name])

    def _add_scores(self, entry: Entry, position: int, values: Mapping[str, list[float | None]]) -> None:
        case_of = {sample.id: sample.unit for sample in entry.samples}
        for sample in entry.samples:
            result = self._result(sample.unit, position, sample.labels)
            result.values = values.get(sample.unit, [])
            result.questions += [(each.type, each.difficulty, each.score) for each in sample.questions]
        for failure in entry.card.coverage.failed:
            self._result(case_of.get(failure.id, failure.id), position, {}).unscored = self._shown(failure.reason)
        if entry.source == "imported":
            for name in entry.card.coverage.missing:
                self._result(name, position, {}).unscored = "the clip is missing"

    def _result(self, case: str, position: int, labels: Mapping[str, Any]) -> _Result:
        if case not in self.by_case:
            self.by_case[case] = _CaseRow(self._shown(case), page_id(case), "", {}, [None] * self._count)
        row = self.by_case[case]
        for facet in self._benchmark.report.facets:
            if labels.get(facet) and facet not in row.facets:
                values = self._benchmark.report.facet_values(labels[facet])
                spelt = [self._spellings.setdefault((facet, value.casefold()), value) for value in values]
                row.facets[facet] = list(dict.fromkeys(spelt))
        result = row.results[position] = row.results[position] or _Result()
        return result


def _metric(benchmark: AnyBenchmark, scores: ItemScores, metric: Metric) -> dict[str, object]:
    return {
        "id": metric.id,
        "name": metric.name,
        "file": _file_of(metric),
        "digits": metric.digits,
        "scale": scale_of(metric),
        "isHigherBetter": metric.higher_is_better,
        "isDerived": bool(metric.parts),
        "isAverage": metric.is_average,
        "caveat": scores.caveat(metric),
        "meaning": benchmark.report.glossary.get(metric.id, ""),
    }


def _file_of(metric: Metric) -> str:
    return page_id(f"\nmetric {metric.id}")  # which is no case's id


def _run(entry: Entry, rows: Rows, has_videos: bool) -> dict[str, object]:
    why_no_videos = "Its scores are imported, so" if entry.source == "imported" else "It has no folder of its own, so"
    return {
        "name": entry.name,
        "label": rows.of_run[entry.name].label,
        "short": rows.of_run[entry.name].run_name,
        "noVideos": "" if has_videos else f"{why_no_videos} there are no videos.",
    }


def _row(row: Row, rows: Rows, runs: Sequence[Entry]) -> dict[str, object]:
    names = [run.name for run in row.entry.runs]
    aliases = names if len(names) == 1 else []
    if row.seeds:  # so that a link to a step still holds once the tables show that step
        aliases = [*aliases, checkpoint_key(row.model, row.entry.card.as_variant.step)]
    [in_tables] = [each for each in rows.in_tables if each.model == row.model]
    return {
        "key": row.key,
        "aliases": aliases,
        "label": row.label,
        "page": row.page,
        "model": row.model,
        "isInTables": row.is_in_tables,
        "isCheckpoint": row in rows.checkpoints,
        "runs": [position for name in names for position, run in enumerate(runs) if run.name == name],
        "seeds": [seed.key for seed in row.seeds if len(row.seeds) > 1],
        "control": control_meaning(row.entry.name),
        "hasItems": bool(row.entry.units_by_metric),
        "colour": look_of(rows.leaderboard, in_tables.entry, rows.layout.figures).colour,
    }


def _numbers(metric: Metric, rows: Rows, breakdowns: Breakdowns, differences: Differences) -> dict[str, object]:
    """All scores on one metric. Lists are by row, and a pair is named by its rows' positions."""
    positions = {row: position for position, row in enumerate(rows.choices)}
    return {
        "overall": _packed(breakdowns.overall(metric)),
        "groups": _by_group(breakdowns.by_case(metric)),
        "unranked": [rows.reason(row, metric) for row in positions],
        "notes": [note.text for note in rows.leaderboard.notes([metric])],
        "differences": {
            f"{positions[first]} {positions[second]}": astuple(each)
            for (name, first, second), each in differences.items()
            if name == metric.id
        },
    }


def _by_group(scores: ByGroup) -> dict[str, object]:
    return {facet: [[name, _packed(own)] for name, own in groups.items()] for facet, groups in scores.items()}


def _packed(scores: Scores) -> list[object]:
    """Without the fields' names, which would be most of the file. scripts/scores.js puts them back."""
    return [score and list(vars(score).values()) for score in scores]
