"""A paper's rows in a table, and what must be said about them."""

from collections.abc import Sequence

from worldgauge.display.entries import Entry
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation, Total
from worldgauge.scoring.metric import Metric, Scheme
from worldgauge.scoring.published import PublishedResults
from worldgauge.scoring.resampling import leaves
from worldgauge.scoring.write_scorecard import scorecard_of
from worldgauge.settings.layout import RowStyle

MARK = "†"


def published_entries(scheme: Scheme, paper: PublishedResults) -> list[Entry]:
    entries = []
    for row in paper.rows:
        totals = {metric: Total(value) for metric, value in row.scores.items()}
        # No generator can have a slash in its name.
        card = scorecard_of(scheme, f"published/{row.name}", Evaluation(totals=totals, details=row.details))
        entries.append(Entry(card, [], RowStyle(label=row.name, group=f"Published: {row.group}"), is_published=True))
    return entries


def has_other_parts(scheme: Scheme, metric: Metric, published: Entry, own: Entry) -> bool:
    """Whether a derived score rests on other metrics in the two rows, as far as the paper gives its parts."""
    theirs, ours = (set(leaves(scheme.metrics, metric.id)) & set(e.card.metrics.leaderboard) for e in (published, own))
    return bool(metric.parts and theirs and ours) and theirs != ours


def published_notes(paper: PublishedResults, competes: bool, unlike: Sequence[Metric]) -> list[Note]:
    """`unlike` are the derived scores that the other rows take over other parts."""
    marks = "They can be marked as best all the same." if competes else "They are never marked as best."
    notes = [
        Note(f"{MARK} Published, not measured here. Source: {paper.source}. {paper.method} {marks}", "not_comparable")
    ]
    for metric in unlike:
        text = f"Not comparable: {metric.name} is over other metrics in the published rows, and is never marked there."
        notes.append(Note(text, "not_comparable"))
    return notes
