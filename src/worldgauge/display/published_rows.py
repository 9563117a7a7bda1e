"""A paper's rows in a table, and what must be said about them."""

from worldgauge.display.entries import Entry
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation, Total
from worldgauge.scoring.metric import Scheme
from worldgauge.scoring.published import PublishedResults
from worldgauge.scoring.write_scorecard import scorecard_of
from worldgauge.settings.root import RowStyle

MARK, STAND_IN_MARK = "†", "‡"


def published_entries(scheme: Scheme, paper: PublishedResults) -> list[Entry]:
    entries = []
    for row in paper.rows:
        totals = {metric: Total(value) for metric, value in row.scores.items()}
        # No generator can have a slash in its name.
        card = scorecard_of(scheme, f"published/{row.name}", Evaluation(totals=totals, details=row.details))
        entries.append(Entry(card, [], RowStyle(label=row.name, group=f"Published: {row.group}"), is_published=True))
    return entries


def published_note(paper: PublishedResults, competes: bool) -> Note:
    marks = "They can be marked as best all the same." if competes else "They are never marked as best."
    text = f"{MARK} Published, not measured here. Source: {paper.source}. {paper.method} {marks}"
    return Note(text, "not_comparable")
