"""How far two judges agree: question by question, and on the order of the generators."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.judge_records import JudgedValue, JudgeFolder, case_scores, mean_scores, with_whole_derived
from worldgauge.errors import some_of
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.leaderboard.ranking import ranks_on
from worldgauge.scoring.human_agreement import kendall
from worldgauge.scoring.metrics import Metric, MetricSet

DIFFERENCE_COLUMNS = ("generator", "clip", "question", "text", "first", "second", "first_said", "second_said")
_BothValues = tuple[JudgedValue, JudgedValue]
_BothScores = dict[str, tuple[float, float]]  # by generator: the first judge's and the second's


@dataclass(frozen=True)
class AgreementFiles:
    agreement: Path
    ranks: Path
    differences: Path
    summary: Path


@dataclass(frozen=True)
class _MetricAgreement:
    """A derived metric has no questions of its own."""

    metric: str
    questions: int
    same: float | None  # the share with equal verdicts
    kappa: float | None
    kendall: float | None  # between the two orders of the generators
    reversed: str


def compare_judges(benchmark: AnyBenchmark, folders: Mapping[str, tuple[Path, Path]], files: AgreementFiles) -> None:
    """`folders` are each generator's two judge folders. Only questions that both judges scored count."""
    metric_set, shared, unshared = benchmark.metric_set, {}, 0
    for generator, both in folders.items():
        first, second = (_by_question(benchmark, folder) for folder in both)
        shared[generator] = [(first[key], second[key]) for key in first if key in second]
        unshared += len(first.keys() ^ second.keys())
    scores = _scores(metric_set, shared)
    every_pair = [pair for pairs in shared.values() for pair in pairs]
    agreements = [_agreement(metric_set.metrics[metric], every_pair, own) for metric, own in scores.items()]
    differences = [
        _difference(name, *pair) for name, own in shared.items() for pair in own if pair[0].value != pair[1].value
    ]
    write_csv(files.agreement, [asdict(each) for each in agreements], _MetricAgreement.__annotations__)
    ranks = [row for metric, own in scores.items() for row in _rank_rows(metric_set.metrics[metric], own)]
    write_csv(files.ranks, ranks, ["metric"])
    write_csv(files.differences, differences, DIFFERENCE_COLUMNS)
    models = " and ".join(JudgeFolder(each).description.judge.model for each in next(iter(folders.values())))
    lines = [f"{metric_set.name}: {models} differ on {len(differences)} of {len(every_pair)} verdicts"]
    lines += [
        f"{metric_set.metrics[each.metric].name}: {_in_words(each, len(scores[each.metric]))}" for each in agreements
    ]
    if unshared:
        lines.append(f"Left out: {unshared} verdict(s) that only one judge gave.")
    write_text(files.summary, "\n  ".join([*lines, f"Files: {files.summary.parent}/"]) + "\n")


def cohens_kappa(pairs: Sequence[tuple[float, float]]) -> float | None:
    """Agreement beyond chance. None if both always give one and the same verdict."""
    first, second = (Counter(side) for side in zip(*pairs, strict=True))
    by_chance = sum(first[value] * second[value] for value in first) / len(pairs) ** 2
    return None if by_chance == 1 else (fmean(one == other for one, other in pairs) - by_chance) / (1 - by_chance)


def _by_question(benchmark: AnyBenchmark, folder: Path) -> dict[tuple[str, str], JudgedValue]:
    values = required(benchmark.judging).judged_values(JudgeFolder(folder))
    return {(value.clip, value.question): value for value in values}


def _scores(metric_set: MetricSet, shared: Mapping[str, list[_BothValues]]) -> dict[str, _BothScores]:
    """By metric."""
    scores: dict[str, _BothScores] = {metric: {} for metric in metric_set.metrics}
    for generator, pairs in shared.items():
        first, second = (
            with_whole_derived(metric_set, mean_scores(case_scores([pair[side] for pair in pairs]))) for side in (0, 1)
        )
        for metric in first:
            scores[metric][generator] = round(first[metric], 6), round(second[metric], 6)
    return {metric: own for metric, own in scores.items() if own}


def _agreement(metric: Metric, every_pair: list[_BothValues], scores: _BothScores) -> _MetricAgreement:
    verdicts = [(first.value, second.value) for first, second in every_pair if metric.id in first.metrics]
    reversed_pairs = [
        f"{one} and {other}"
        for one, other in combinations(scores, 2)
        if (scores[one][0] - scores[other][0]) * (scores[one][1] - scores[other][1]) < 0
    ]
    return _MetricAgreement(
        metric.id,
        len(verdicts),
        _rounded(fmean(one == other for one, other in verdicts)) if verdicts else None,
        _rounded(cohens_kappa(verdicts)) if verdicts else None,
        _rounded(kendall(*zip(*scores.values(), strict=True))),
        "; ".join(reversed_pairs),
    )


def _rank_rows(metric: Metric, scores: _BothScores) -> list[dict[str, object]]:
    by_first = ranks_on(metric, {name: both[0] for name, both in scores.items()})
    by_second = ranks_on(metric, {name: both[1] for name, both in scores.items()})
    return [
        {"metric": metric.id, "generator": name, "first": first, "second": second}
        | {"first_rank": by_first[name], "second_rank": by_second[name]}
        for name, (first, second) in scores.items()
    ]


def _difference(generator: str, first: JudgedValue, second: JudgedValue) -> dict[str, object]:
    cells = generator, first.clip, first.question, first.text, first.value, second.value, first.said, second.said
    return dict(zip(DIFFERENCE_COLUMNS, cells, strict=True))


def _in_words(agreement: _MetricAgreement, generators: int) -> str:
    parts = []
    if agreement.same is not None:
        kappa = "" if agreement.kappa is None else f" (kappa {agreement.kappa:.2f})"
        parts.append(f"{agreement.same:.0%} of {agreement.questions} verdicts equal{kappa}")
    if agreement.reversed:
        parts.append(f"they order {some_of(agreement.reversed.split('; '), 3)} the other way round")
    elif generators > 1:
        parts.append(
            "one judge ties all generators" if agreement.kendall is None else "no two generators change places"
        )
    return "; ".join(parts) or "one generator, so no order to compare"


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
