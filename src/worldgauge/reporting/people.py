"""How the judge agrees with people, as a table."""

from pathlib import Path

import pandas as pd

from worldgauge.display.table import Column, Table, numbers_in
from worldgauge.io.outputs import read_csv
from worldgauge.notes import Note
from worldgauge.scoring.metric import Scheme


def agreement_table(scheme: Scheme, agreement_file: Path) -> Table:
    rows = read_csv(agreement_file)
    names = [f"{scheme.metrics[row['metric']].name}, by {row['level']}" for row in rows]
    agreement = pd.DataFrame(rows, index=names)
    cells = numbers_in(agreement[["kendall", "spearman", "n"]])
    columns = [Column.unmarked("Kendall", 2), Column.unmarked("Spearman", 2), Column.unmarked("n")]
    notes = []
    if cells["kendall"].isna().all():
        # In a column, since the CSV form has no place for notes.
        cells["note"] = agreement["note"]
        columns.append(Column.unmarked("Note"))
    else:
        notes = [Note(f"Where a row is blank: {reason}") for reason in agreement["note"].unique() if reason]
    return Table(f"{scheme.name}: the judge against people", cells, columns, notes, corner="Metric")
