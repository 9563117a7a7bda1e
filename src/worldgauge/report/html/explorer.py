"""A benchmark's page of cases, and the data that its scripts search, compare and break down."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.writing import read_comparisons
from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.case_files import CaseFile, CaseFiles
from worldgauge.report.html.item_scores import ItemScores, item_scores
from worldgauge.report.html.rendering import page_id, page_name, run_label, write_page, write_page_data
from worldgauge.scoring.bootstrap import FEWEST_UNITS
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.scoring.paired_tests import PairedTest
from worldgauge.settings.generators import control_meaning
from worldgauge.settings.root import Layout


@dataclass
class _Result:
    """One generator on one case."""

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
    results: list[_Result | None]  # one for each generator; None where it was not asked for this case


def write_explorer(results: BenchmarkResults, layout: Layout, hider: PathHider, folder: Path) -> None:
    """Writes `<target>.html` and `data/<target>/` into the report's folder."""
    benchmark, cases = results.benchmark, CaseFiles(results, hider)
    data_folder = f"data/{benchmark.target}"
    leaderboard = Leaderboard(benchmark.metric_set, results.ranked)
    colours = {entry.name: position for position, entry in enumerate([*leaderboard.rivals, *leaderboard.controls])}
    # As they were given, since the leaderboard may set some of their cases aside.
    entries = [results.entries[entry.name] for entry in leaderboard.in_order]
    scores = item_scores(leaderboard.metric_set, entries)
    rows = _Rows(benchmark, entries, cases, scores, hider).by_case
    for name, row in rows.items():
        write_page_data(folder / data_folder / f"{row.file}.js", asdict(cases.by_case.get(name) or CaseFile()))
    with_videos = {own.generator for own in cases.owners}
    listing = {
        "metrics": [_metric(benchmark, scores, metric) for metric in scores.metrics],
        "generators": [
            _generator(benchmark, entry, layout, entry.name in with_videos) | {"colour": colours[entry.name]}
            for entry in entries
        ],
        "facets": [{"id": name, "name": title} for name, title in benchmark.report.facets.items()],
        "cases": [asdict(row) for row in rows.values()],
        "tests": _tests(read_comparisons(results.comparisons[0]), entries, scores),
        "unranked": _unranked(leaderboard, entries, scores),
        "referenceLabel": benchmark.case_type.reference_label,
        "fewestCases": FEWEST_UNITS,
        "studentT": stdtrit(np.arange(1, len(rows) + 2), 0.975).round(4).tolist(),  # by degrees of freedom, from 1
    }
    write_page_data(folder / data_folder / "listing.js", listing)
    page = folder / f"{benchmark.target}.html"
    write_page(page, "explorer.html", metric_set=leaderboard.metric_set, data_folder=data_folder)


class _Rows:
    """Collects a row for each case, with every generator's result on it."""

    def __init__(
        self, benchmark: AnyBenchmark, entries: list[Entry], cases: CaseFiles, scores: ItemScores, hider: PathHider
    ) -> None:
        self._benchmark, self._shown, self._count = benchmark, hider.in_text, len(entries)
        self.by_case: dict[str, _CaseRow] = {}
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
                row.facets[facet] = self._benchmark.report.facet_values(labels[facet])
        result = row.results[position] = row.results[position] or _Result()
        return result


def _metric(benchmark: AnyBenchmark, scores: ItemScores, metric: Metric) -> dict[str, object]:
    return {
        "id": metric.id,
        "name": metric.name,
        "digits": metric.digits,
        "isHigherBetter": metric.higher_is_better,
        "isDerived": bool(metric.parts),
        "caveat": scores.caveat(metric),
        "meaning": benchmark.report.glossary.get(metric.id, ""),
    }


def _generator(benchmark: AnyBenchmark, entry: Entry, layout: Layout, has_videos: bool) -> dict[str, object]:
    why_no_videos = "Its scores are imported, so" if entry.source == "imported" else "It has no folder of its own, so"
    return {
        "name": entry.name,
        "label": run_label(entry, layout),
        "page": page_name(benchmark.target, entry.name),
        "control": control_meaning(entry.name),
        "noVideos": "" if has_videos else f"{why_no_videos} there are no videos.",
        "hasItems": bool(entry.units_by_metric),
    }


def _unranked(leaderboard: Leaderboard, entries: list[Entry], scores: ItemScores) -> dict[str, str]:
    """By the positions of metric and generator: why it does not compete."""
    return {
        f"{column} {row}": reason
        for column, metric in enumerate(scores.metrics)
        for row, entry in enumerate(entries)
        if not entry.is_control and (reason := leaderboard.reason(entry, metric))
    }


def _tests(comparisons: Sequence[PairedTest], entries: list[Entry], scores: ItemScores) -> dict[str, list[float]]:
    """By the positions of metric, first and second: the leaderboard's difference and corrected p."""
    generators = {entry.name: position for position, entry in enumerate(entries)}
    metrics = {metric.id: position for position, metric in enumerate(scores.metrics)}
    return {
        f"{metrics[each.metric]} {generators[each.first]} {generators[each.second]}": [
            each.difference,
            round(each.p_holm, 5),
        ]
        for each in comparisons
        if each.metric in metrics
    }
