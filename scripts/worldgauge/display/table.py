"""A table as CSV, Markdown and booktabs LaTeX, with the best and the second best marked."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from worldgauge.display.markup import latex, markdown
from worldgauge.notes import Note
from worldgauge.outputs import write_csv, write_text

LEGEND = Note("Best in bold, second best underlined.", "legend")
NOISELESS_DIGITS = 7  # so that one mean, summed in two orders, prints alike
WARNING_KINDS = ("not_comparable", "coverage", "inexact")  # these notes also reach the CSV form


@dataclass(frozen=True)
class Column:
    label: str
    digits: int = 1
    higher_is_better: bool | None = True  # None: nothing is marked
    out_of_contest: Collection[str] = ()  # the rows that take no mark in it

    @classmethod
    def unmarked(cls, label: str, digits: int = 0) -> "Column":
        return cls(label, digits, None)

    def text_of(self, value: float | str) -> str:
        if isinstance(value, str):
            return value
        return "" if pd.isna(value) else f"{round(value, NOISELESS_DIGITS):.{self.digits}f}"


@dataclass(frozen=True)
class Cell:
    value: float | str | None
    text: str  # empty if there is no value
    place: int | None  # 1 for the best in its column, 2 for the second best


@dataclass(frozen=True)
class _Markup:
    escape: Callable[[str], str]
    marks: dict[int, str]  # by place
    arrows: dict[bool | None, str]  # by `higher_is_better`


MARKDOWN = _Markup(markdown, {1: "**{}**", 2: "<u>{}</u>"}, {True: " ↑", False: " ↓", None: ""})
LATEX = _Markup(
    latex, {1: r"\textbf{{{}}}", 2: r"\underline{{{}}}"}, {True: r"\,$\uparrow$", False: r"\,$\downarrow$", None: ""}
)


@dataclass
class Table:
    title: str
    cells: pd.DataFrame  # indexed by the rows' names, with one column for each of `columns`
    columns: list[Column]
    notes: list[Note] = field(default_factory=list)
    corner: str = "Model"
    controls: Collection[str] = ()  # the rows that do not compete; they come last

    @cached_property
    def rows(self) -> dict[str, list[Cell]]:
        rows: dict[str, list[Cell]] = {name: [] for name in self.cells.index}
        for position, column in enumerate(self.columns):
            values = self.cells.iloc[:, position]
            places = self._places(values, column)
            for name, value in values.items():
                rows[name].append(Cell(None if pd.isna(value) else value, column.text_of(value), places.get(name)))
        return rows

    def write(self, paths: Iterable[Path], label: str) -> None:
        """Each file in the form that its suffix names. `label` is for LaTeX."""
        for path in paths:
            if path.suffix == ".csv":
                self._write_csv(path)
            else:
                write_text(path, self.as_markdown() if path.suffix == ".md" else self.as_latex(label))

    def as_markdown(self) -> str:
        header, *body = self._grid(MARKDOWN)
        alignments = [":--", *("--:" for _ in self.columns)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in [header, alignments, *body])
        notes = [markdown(note.text) for note in self.notes]
        return "\n\n".join([f"**{markdown(self.title)}**", table, *notes]) + "\n"

    def as_latex(self, label: str) -> str:
        header, *body = (" & ".join(row) + r" \\" for row in self._grid(LATEX))
        competitors = sum(name not in self.controls for name in self.rows)
        if 0 < competitors < len(body):
            body.insert(competitors, r"\midrule")
        notes = latex(" ".join(note.text for note in self.notes))
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table*}",
            r"\centering\small",
            r"\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{latex(self.title)}.}}\label{{tab:{label}}}",
            rf"\sbox0{{\begin{{tabular}}{{l{'r' * len(self.columns)}}}",
            r"\toprule",
            header,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            # A table too wide for the page is scaled down if graphicx is loaded.
            r"\ifnum\ifdefined\resizebox\wd0\else0\fi>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
            rf"\par\smallskip{{\footnotesize {notes}\par}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def _write_csv(self, path: Path) -> None:
        header = [self.corner, *(column.label for column in self.columns)]
        rows = [
            dict(zip(header, [name, *(cell.text for cell in cells)], strict=True)) for name, cells in self.rows.items()
        ]
        warning = " ".join(note.text for note in self.notes if note.kind in WARNING_KINDS)
        if warning:
            rows = [row | {"warning": warning} for row in rows]
        write_csv(path, rows, header)

    def _places(self, values: pd.Series, column: Column) -> dict[str, int]:
        """As printed: values that look equal are marked alike, and a column of equals has no marks."""
        if column.higher_is_better is None:
            return {}
        printed = (
            values[~values.index.isin([*self.controls, *column.out_of_contest])]
            .dropna()
            .map(column.text_of)
            .astype(float)
        )
        if printed.nunique() < 2:
            return {}
        places = printed.rank(method="dense", ascending=not column.higher_is_better).astype(int)
        return places[places <= 2].to_dict()

    def _grid(self, markup: _Markup) -> list[list[str]]:
        labels = [markup.escape(column.label) + markup.arrows[column.higher_is_better] for column in self.columns]
        grid = [[markup.escape(self.corner), *labels]]
        for name, cells in self.rows.items():
            row = [markup.escape(name)]
            for cell in cells:
                text = markup.escape(cell.text or "-")
                row.append(markup.marks[cell.place].format(text) if cell.place else text)
            grid.append(row)
        return grid


def numbers_in(texts: pd.DataFrame) -> pd.DataFrame:
    """From the cells of a CSV file. A blank one has no value."""
    return texts.apply(pd.to_numeric, errors="coerce")
