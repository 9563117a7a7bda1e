"""The notes that qualify a table or a figure.

They say how many items each score rests on, which rows are unranked or left out, which scores have no interval, and
which a spot check has corrected.
"""

from collections.abc import Sequence
from dataclasses import replace

from worldgauge.errors import some_of
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.table import span_of
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import FEWEST_UNITS
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, leaves, outermost

SMALL_PART = 0.5  # of the items
MOST_NAMED = 8


def is_uneven(entries: Sequence[Entry]) -> bool:
    """Whether each row needs its own count."""
    return any(entry.is_partial for entry in entries) or len({entry.coverage for entry in entries}) > 1


def ranking_warnings(leaderboard: Leaderboard) -> list[Note]:
    """What holds for the whole ranking."""
    return [*leaderboard.notes(), *coverage_warnings(leaderboard.rivals), *chosen_step_notes(leaderboard.rivals)]


def chosen_step_notes(entries: Sequence[Entry]) -> list[Note]:
    return [note for entry in entries for note in entry.notes if note.kind == "chosen_step"]


def withheld_notes(entries: Sequence[Entry]) -> list[Note]:
    """Why a judge was not trusted with some score. Rows that share a judge share the note."""
    return list(dict.fromkeys(note for entry in entries for run in entry.runs for note in run.card.notes_of("judge")))


def coverage_warnings(entries: Sequence[Entry]) -> list[Note]:
    """Nothing if every row has all items, as far as is known."""
    most = max((entry.card.coverage.expected for entry in entries), default=0)
    short = [entry for entry in entries if entry.is_partial or 0 < entry.card.coverage.expected < most]
    if not short:
        return []
    counts = [
        f"{entry.label} {entry.card.coverage.scored} of {entry.card.coverage.expected if entry.is_partial else most}"
        for entry in short
    ]
    return [Note(f"Incomplete coverage, in items scored in full: {some_of(counts, MOST_NAMED)}.", "coverage")]


def coverage_notes(
    leaderboard: Leaderboard, entries: Sequence[Entry], metrics: Sequence[Metric] = (), beside_published: bool = False
) -> list[Note]:
    """For a table or figure of these entries and metrics."""
    notes = coverage_warnings(entries)
    unknown = [entry.label for entry in entries if entry.item_count is None]
    known = [entry for entry in entries if entry.item_count is not None]
    if known and not is_uneven(known):
        rows = "row measured here" if beside_published else "row"
        if unknown:
            rows = "other row"
        notes.append(Note(f"Coverage of every {rows}: {known[0].coverage} items."))
    if notes:
        notes[0] = replace(notes[0], brief=_coverage_in_brief(known, leaderboard.metric_set.published_items))
    if unknown:
        text = f"Coverage is unknown for {some_of(unknown, MOST_NAMED) if known else 'every row'}."
        notes.insert(0, Note(text, brief="Some rows' cases are unknown." if known else ""))
    published = leaderboard.metric_set.published_items
    if known and all(max(entry.card.coverage.expected, entry.item_count or 0) < published for entry in known):
        notes.append(Note(f"The whole benchmark has {published} items.", "legend"))
    about_seeds = [note for entry in entries for note in entry.notes]
    return about_seeds + notes + _sparse_metrics(leaderboard, known, metrics)


def _coverage_in_brief(entries: Sequence[Entry], published_items: int) -> str:
    counts = [
        entry.card.coverage.scored if entry.card.coverage.expected else entry.item_count or 0 for entry in entries
    ]
    whole = max(published_items, *counts, *(entry.card.coverage.expected for entry in entries))
    return f"Scored on all {whole} cases." if min(counts) == whole else f"Scored on {span_of(counts)} of {whole} cases."


def interval_notes(entries: Sequence[Entry], metrics: Sequence[Metric]) -> list[Note]:
    """Names the scores that have per-item data, and still no interval."""
    lacking = []
    for entry in entries:
        scored = [metric for metric in metrics if entry.raw(metric) is not None]
        names = [metric.name for metric in scored if entry.why_no_interval(metric)]
        if names:
            lacking.append(entry.label if len(names) == len(scored) else f"{entry.label} ({some_of(names, 2)})")
    if not lacking:
        return []
    rule = f"under {FEWEST_UNITS} for the score or one of its parts, or all alike"
    text = f"No interval where the items are too few ({rule}): {some_of(lacking, MOST_NAMED)}."
    return [Note(text, "few_items", "No interval: too few cases.")]


def unranked_notes(leaderboard: Leaderboard) -> list[Note]:
    """For figures and plain text. A table puts its unranked rows under headings instead."""
    unranked = leaderboard.unranked()
    labels: dict[str, list[str]] = {}
    for entry in leaderboard.rivals:
        if entry.name in unranked:
            labels.setdefault(unranked[entry.name], []).append(entry.label)
    return [
        Note(f"Not ranked: {some_of(own, MOST_NAMED)} ({reason}).", "not_comparable") for reason, own in labels.items()
    ]


def omission_notes(leaderboard: Leaderboard, shown: Sequence[Entry]) -> list[Note]:
    omitted = [entry.label for entry in leaderboard.rivals if entry not in shown and not entry.pools_models]
    return [Note(f"Not shown, for lack of these scores: {', '.join(omitted)}.")] if omitted else []


def suspect_notes(entries: Sequence[Entry]) -> list[Note]:
    """Names the rows that were scored on clips which look wrong. A control's clips are meant to."""
    flagged = [
        entry.label
        for entry in entries
        if not entry.is_control and any(run.card.notes_of("suspect_clips") for run in entry.runs)
    ]
    text = (
        f"Some clips look wrong, and are scored all the same: {some_of(flagged, MOST_NAMED)}. The report shows which."
    )
    return [Note(text, "suspect_clips")] if flagged else []


def corrected_notes(entries: Sequence[Entry], metrics: Sequence[Metric]) -> list[Note]:
    """One for each generator that a spot check corrected, on those of these metrics that no other one sums up."""
    notes = []
    for entry in entries:
        for run in entry.runs:
            corrected = outermost([metric for metric in metrics if metric.id in run.card.corrected])
            scores = [f"{each.name} is {run.card.corrected[each.id].in_words(each.digits)}" for each in corrected]
            if scores:
                who = entry.label if len(entry.runs) == 1 else run.name
                notes.append(Note(f"{who}: {'; '.join(scores)}.", "corrected"))
    return notes


def _sparse_metrics(leaderboard: Leaderboard, entries: Sequence[Entry], metrics: Sequence[Metric]) -> list[Note]:
    """A clip counts as scored in full even if a metric does not apply to it, so a full row can hold a thin score."""
    metric_set, sparse = leaderboard.metric_set, []
    parts = [part for metric in metrics if not metric.describes_judge for part in leaves(metric_set.metrics, metric.id)]
    for part in dict.fromkeys(parts):
        counts = [
            count
            for entry in entries
            if (count := entry.sample_count(part)) and count < SMALL_PART * (entry.item_count or 0)
        ]
        if counts:
            sparse.append(f"{metric_set.metrics[part].name} (as few as {min(counts)})")
    if not sparse:
        return []
    return [Note(f"Some scores cover under half of their row's items: {some_of(sparse, MOST_NAMED)}.", "coverage")]
