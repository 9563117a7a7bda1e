"""The paragraph on statistics. It names a method only if some score of this run had enough data for it."""

from collections.abc import Iterator, Sequence

from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.scoring.bootstrap import FEWEST_UNITS, RESAMPLES
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.paired_tests import LEVEL, smallest_p


def statistics_sentences(leaderboards: Sequence[Leaderboard]) -> Iterator[str]:
    scores = [
        (entry, metric)
        for leaderboard in leaderboards
        for entry in leaderboard.entries
        for metric in leaderboard.metrics
        if entry.has(metric.id) and not metric.describes_judge
    ]
    if any(entry.spread(metric) is not None for entry, metric in scores):
        yield "A value after ± is the standard deviation between seeds."
    with_interval = [entry for entry, metric in scores if entry.interval(metric)]
    if any(len(entry.runs) == 1 for entry in with_interval):
        yield (
            f"The 95% interval of a single run is an expanded percentile bootstrap over cases, with {RESAMPLES:,} "
            "resamples."
        )
    if any(len(entry.runs) > 1 for entry in with_interval):
        yield (
            "A mean over seeds has a 95% interval that covers the variance between cases and that between seeds, each "
            "weighted by its own quantile of Student's t (Banerjee's method)."
        )
    if any(entry.why_no_interval(metric) for entry, metric in scores):
        yield f"We give no interval for a score that rests on fewer than {FEWEST_UNITS} cases, or if all score alike."
    yield from _tests([rows for leaderboard in leaderboards for rows in _tested_rows(leaderboard)])
    if sum(len(leaderboard.ranks) > 1 for leaderboard in leaderboards) > 1:
        yield "The consensus ranking joins the benchmarks' rankings by Kemeny's rule."


def _tested_rows(leaderboard: Leaderboard) -> Iterator[list[Entry]]:
    """For each metric on which there is a pair with enough cases for a test to find a difference."""
    for metric in leaderboard.metrics:
        rows = [entry for entry in leaderboard.rivals if leaderboard.can_be_tested(entry, metric)]
        if sum(smallest_p(entry.item_count or 0) < LEVEL for entry in rows) > 1:
            yield rows


def _tests(families: list[list[Entry]]) -> Iterator[str]:
    if not families:
        return
    yield "We test the difference between two runs by a two-sided paired permutation test over their shared cases."
    if any(len(entry.runs) > 1 and (entry.item_count or 0) >= FEWEST_UNITS for rows in families for entry in rows):
        yield "Where a model has several seeds, we instead invert that interval for the paired difference."
    yield f"Significance is at the {LEVEL} level, after Holm's correction over the comparisons of each metric."
