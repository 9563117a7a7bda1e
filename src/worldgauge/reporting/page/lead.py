"""Who leads a benchmark, and whether the lead is real."""

from worldgauge.display.entries import Entry
from worldgauge.errors import some_of
from worldgauge.reporting.ranking import Ranking
from worldgauge.scoring.paired import Comparison


def lead_in_words(ranking: Ranking) -> str:
    standings, metric = ranking.standings, ranking.standings.ranked_by
    ranked = [entry for entry in standings.in_order if standings.rank(entry)]
    if not ranked:
        reasons = list(dict.fromkeys(standings.reason(entry) for entry in standings.rivals))
        return f"Nobody is ranked: {reasons[0]}." if len(reasons) == 1 else "Nobody is ranked."
    leader, score = ranked[0], f"{ranked[0].raw(metric):.{metric.digits}f}"
    if len(ranked) == 1:
        return f"{leader.label} is the only one ranked, with {score} on {metric.name}."
    tied = [entry.label for entry in ranked if standings.rank(entry) == 1]
    if len(tied) > 1:
        return f"Nobody leads: {some_of(tied, 4)} tie at {score} on {metric.name}."
    return f"{leader.label} leads with {score} on {metric.name}, {_verdict(ranking, leader, ranked[1:])}"


def _verdict(ranking: Ranking, leader: Entry, others: list[Entry]) -> str:
    tests: dict[Entry, Comparison | None] = {other: ranking.between(leader, other) for other in others}
    done = {other: test for other, test in tests.items() if test}
    near = [other.label for other, test in done.items() if not test.apart]
    untested = [other.label for other in others if other not in done]
    if near:
        why = " The items may be too few to show any difference." if ranking.test_notes else ""
        return f"but the lead may be chance: it is not significantly different from {some_of(near, 3)}.{why}"
    if not done:
        return "but the lead cannot be tested, for lack of enough shared per-item scores."
    verdict = f"and the lead is real: it is significantly ahead of all {len(done)} tested against it"
    if len(others) == 1:
        verdict = f"and the lead is real: it is significantly ahead of {others[0].label}"
    largest = max(test.p_holm for test in done.values())
    verdict += " (p < 0.001)." if largest < 0.001 else f" (p ≤ {largest + 0.0005:.3f})."
    if untested:
        verdict += f" It cannot be tested against {some_of(untested, 3)}."
    return verdict
