"""How the judge agrees with people, as a table."""

from pathlib import Path

import pandas as pd

from worldgauge.display.table import Column, Table, numbers_in
from worldgauge.notes import Note
from worldgauge.outputs import read_csv
from worldgauge.scoring.correlation import AGREEMENT_COLUMNS
from worldgauge.scoring.metric import Scheme


def agreement_table(scheme: Scheme, agreement_file: Path) -> Table:
    rows = read_csv(agreement_file)
    names = [f"{scheme.metrics[row['metric']].name}, by {row['level']}" for row in rows]
    agreement = pd.DataFrame(rows, index=names, columns=list(AGREEMENT_COLUMNS))
    return Table(
        f"{scheme.name}: the judge against people",
        numbers_in(agreement[["kendall", "spearman", "n"]]),
        [Column.unmarked("Kendall", 2), Column.unmarked("Spearman", 2), Column.unmarked("n")],
        [] if rows else [Note("The judge scored no video that people rated.")],
        corner="Metric",
    )
