"""The scores that a spot check has corrected, as notes under a table."""

from collections.abc import Sequence

from worldgauge.display.entries import Entry
from worldgauge.notes import Note
from worldgauge.scoring.metric import Metric


def corrected_notes(entries: Sequence[Entry], metrics: Sequence[Metric]) -> list[Note]:
    """One for each generator, on its overall score if that is among these. Its scorecard has them all."""
    notes = []
    for entry in entries:
        for run in entry.runs:
            corrected = [metric for metric in metrics if metric.id in run.card.corrected]
            if corrected:
                metric = max(corrected, key=lambda each: len(each.parts))
                who = entry.label if len(entry.runs) == 1 else run.name
                notes.append(
                    Note(
                        f"{who}: {metric.name} is {run.card.corrected[metric.id].in_words(metric.digits)}.", "corrected"
                    )
                )
    return notes
