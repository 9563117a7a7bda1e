"""A table's content, whatever form it is written in.

A `Table` holds values and what qualifies them. It works out each cell's text, which cells are the best and the second
best, and which rows stand together. `table_writers.py` and `latex.py` write it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from worldgauge.errors import UserError
from worldgauge.io.rows import column_key
from worldgauge.notes import Note
from worldgauge.settings.layout import RowStyle

_BOLD = "Best in bold, second best underlined."
LEGEND = Note(_BOLD, "legend", _BOLD)
ARROWS = {True: "↑", False: "↓", None: ""}  # by `higher_is_better`
COVERAGE_LABEL = "Scored"
PUBLISHED_MARK, STAND_IN_MARK = "†", "‡"
NOISELESS_DIGITS = 7  # so that one mean, summed in two orders, prints alike


@dataclass(frozen=True)
class Column:
    label: str
    digits: int = 1
    higher_is_better: bool | None = True  # None: nothing is marked
    not_competing: Collection[str] = ()  # the rows that take no mark in it
    metric: str = ""  # its id, by which the config can choose it too
    short: str = ""  # what LaTeX prints in place of the label
    group: str = ""  # a heading that LaTeX prints over it and its like
    scale: str = ""  # the unit or the range of its values
    cases: str = ""  # how many its values rest on, if that is fewer than their rows have
    is_signed: bool = False
    is_detail: bool = False  # then only the CSV form has it, unless the config chooses it
    stand_ins: Collection[str] = ()  # the rows whose value is not by the paper's model
    mark: str = ""  # printed after its label
    # These three are by row.
    spreads: Mapping[str, float] = field(default_factory=dict)  # the standard deviation between seeds
    intervals: Mapping[str, Sequence[float]] = field(default_factory=dict)
    significant: Collection[str] = ()

    @classmethod
    def unmarked(cls, label: str, digits: int = 0, group: str = "", scale: str = "") -> "Column":
        return cls(label, digits, None, group=group, scale=scale)

    @property
    def facts(self) -> list[str]:
        """What a reader needs to know of its values."""
        return [fact for fact in (self.scale, self.cases and f"n = {self.cases}") if fact]

    def text_of(self, value: float | str) -> str:
        if isinstance(value, str):
            return value
        sign = "+" if self.is_signed else ""
        return "" if pd.isna(value) else f"{round(value, NOISELESS_DIGITS):{sign}z.{self.digits}f}"

    def is_called(self, name: str) -> bool:
        return column_key(name) in (column_key(self.label), column_key(self.metric or self.label))


@dataclass(frozen=True)
class Cell:
    value: float | str | None
    text: str  # empty if there is no value
    place: int | None  # 1 for the best in its column, 2 for the second best
    spread: str = ""
    low: str = ""
    high: str = ""
    is_significant: bool = False
    is_stand_in: bool = False


@dataclass(frozen=True)
class Block:
    """Rows that stand together."""

    heading: str
    names: list[str]


@dataclass
class Table:
    title: str
    cells: pd.DataFrame  # indexed by the rows' names, with one column for each of `columns`
    columns: list[Column]
    notes: list[Note] = field(default_factory=list)
    corner: str = "Model"  # the heading over the rows' names
    controls: Collection[str] = ()  # the rows that do not compete; they come last
    styles: Mapping[str, RowStyle] = field(default_factory=dict)  # by row
    published: Collection[str] = ()
    unranked: Mapping[str, str] = field(default_factory=dict)  # by row: why it is not ranked with the others
    empty_columns: list[Column] = field(default_factory=list)  # left out, since no row has a value
    is_for_a_program: bool = False  # then its CSV form has its own columns and no others
    best_steps: Collection[str] = ()  # the rows whose step was chosen on these cases
    ids: Mapping[str, str] = field(default_factory=dict)  # by row: its name in the CSV form, if not its label
    notes_on: Callable[[Sequence[Column]], list[Note]] = lambda columns: []  # those of `notes` that depend on columns

    @cached_property
    def rows(self) -> dict[str, list[Cell]]:
        rows: dict[str, list[Cell]] = {name: [] for name in self.cells.index}
        for position, column in enumerate(self.columns):
            values = self.cells.iloc[:, position]
            places = self._places(values, column)
            for name, value in values.items():
                spread = column.text_of(column.spreads[name]) if name in column.spreads else ""
                low, high = map(column.text_of, column.intervals.get(name, ("", "")))
                shown = None if pd.isna(value) else value
                flags = name in column.significant, name in column.stand_ins
                rows[name].append(Cell(shown, column.text_of(value), places.get(name), spread, low, high, *flags))
        return rows

    @property
    def printed_notes(self) -> list[Note]:
        """A table in which nothing is marked needs no legend of the marks."""
        has_marks = any(cell.place for row in self.rows.values() for cell in row)
        return [note for note in self.notes if has_marks or note != LEGEND]

    def style_of(self, name: str) -> RowStyle:
        return self.styles.get(name) or RowStyle()

    def label_of(self, name: str) -> str:
        return self.style_of(name).label or name

    @property
    def blocks(self) -> list[Block]:
        """The published rows, the ranked, the unranked, and the controls. A group stands where its first row was."""
        blocks: dict[tuple[bool, bool, bool, str], list[str]] = {}
        for name in self.rows:
            heading = f"Not ranked: {self.unranked[name]}" if name in self.unranked else self.style_of(name).group or ""
            key = (name in self.controls, name in self.unranked, name not in self.published, heading)
            blocks.setdefault(key, []).append(name)
        return [Block(key[3], blocks[key]) for key in sorted(blocks, key=lambda key: key[:3])]

    @property
    def is_empty(self) -> bool:
        return not self.rows or all(column.label == COVERAGE_LABEL for column in self.columns)

    def as_printed(self) -> "Table":
        """Without the columns that only the CSV form has, and without any column or row that has no value.

        An unranked row stays, since its heading says why it has none.
        """
        kept = [
            position
            for position, column in enumerate(self.columns)
            if not column.is_detail and any(row[position].text for row in self.rows.values())
        ]
        names = [name for name, row in self.rows.items() if name in self.unranked or any(row[at].text for at in kept)]
        return replace(self, cells=self.cells.iloc[:, kept].loc[names], columns=[self.columns[at] for at in kept])

    def with_columns(self, names: Sequence[str], setting: str) -> "Table":
        """The table with these columns alone, in this order. The coverage stays, since it qualifies the rest."""
        positions, empty = [], []
        for name in names:
            matches = [position for position, column in enumerate(self.columns) if column.is_called(name)]
            if matches:
                positions.append(matches[0])
            elif any(column.is_called(name) for column in self.empty_columns):
                empty.append(name)
            else:
                known = ", ".join(column.label for column in [*self.columns, *self.empty_columns])
                raise UserError(f"{setting}: the table has no column {name!r}. It has: {known}.")
        positions += [position for position, column in enumerate(self.columns) if column.label == COVERAGE_LABEL]
        positions = list(dict.fromkeys(positions))
        columns = [replace(self.columns[position], is_detail=False) for position in positions]
        on_all_columns = self.notes_on(self.columns)
        notes = [*self.notes_on(columns), *(note for note in self.notes if note not in on_all_columns)]
        if empty:
            notes.append(Note(f"No row has a value for: {', '.join(empty)}."))
        return replace(self, cells=self.cells.iloc[:, positions], columns=columns, notes=notes)

    def _places(self, values: pd.Series, column: Column) -> dict[str, int]:
        """As printed: values that look equal are marked alike, and a column of equals has no marks."""
        if column.higher_is_better is None:
            return {}
        competing = values[~values.index.isin([*self.controls, *self.unranked, *column.not_competing])]
        printed = competing.dropna().map(column.text_of).astype(float)
        if printed.nunique() < 2:
            return {}
        places = printed.rank(method="dense", ascending=not column.higher_is_better).astype(int)
        return places[places <= 2].to_dict()


def numbers_in(texts: pd.DataFrame) -> pd.DataFrame:
    """From the cells of a CSV file. A blank one has no value."""
    return texts.apply(pd.to_numeric, errors="coerce")


def span_of(counts: Collection[int]) -> str:
    return str(max(counts)) if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"
