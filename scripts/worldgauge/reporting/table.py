"""A table of scores as CSV, Markdown and booktabs LaTeX, with the best and the second best marked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from worldgauge.outputs import write_csv, write_text
from worldgauge.reporting.markup import latex, markdown

SUFFIXES = ("csv", "md", "tex")


@dataclass(frozen=True)
class Column:
    label: str
    digits: int = 1
    higher_is_better: bool | None = True  # None: nothing is marked


@dataclass(frozen=True)
class Line:
    name: str
    cells: list[float | str | None]
    competes: bool = True  # a control does not


@dataclass
class Table:
    title: str
    columns: list[Column]
    lines: list[Line]
    notes: list[str] = field(default_factory=list)
    corner: str = "Model"

    def write(self, stem: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
        paths = {suffix: stem.with_name(f"{stem.name}.{suffix}") for suffix in suffixes}
        if "csv" in paths:
            header = [self.corner, *(column.label for column in self.columns)]
            rows = [
                dict(zip(header, [line.name, *map(_plain, line.cells, self.columns)], strict=True))
                for line in self.lines
            ]
            warning = " ".join(note for note in self.notes if note.startswith("Not comparable"))
            write_csv(paths["csv"], [row | {"warning": warning} for row in rows] if warning else rows, header)
        write_text(paths["md"], self.as_markdown())
        write_text(paths["tex"], self.as_latex(f"{stem.parent.name}-{stem.name}".removeprefix("tables-")))
        return list(paths.values())

    def as_markdown(self) -> str:
        header, *body = self._grid(markdown, ("**{}**", "<u>{}</u>"), (" ↑", " ↓"))
        rows = [header, [":--", *["--:"] * len(self.columns)], *body]
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return "\n\n".join([f"**{markdown(self.title)}**", table, *map(markdown, self.notes)]) + "\n"

    def as_latex(self, label: str) -> str:
        grid = self._grid(latex, (r"\textbf{{{}}}", r"\underline{{{}}}"), (r"\,$\uparrow$", r"\,$\downarrow$"))
        header, *body = (" & ".join(row) + r" \\" for row in grid)
        if first_control := next((index for index, line in enumerate(self.lines) if not line.competes), 0):
            body.insert(first_control, r"\midrule")
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table*}",
            r"\centering\small",
            r"\setlength{\tabcolsep}{3pt}",
        ]
        lines += [rf"\caption{{{latex(self.title)}.}}\label{{tab:{label}}}"]
        # A table too wide for the page is scaled down if graphicx is loaded.
        lines += [rf"\sbox0{{\begin{{tabular}}{{l{'r' * len(self.columns)}}}", r"\toprule", header, r"\midrule", *body]
        lines += [r"\bottomrule", r"\end{tabular}}"]
        lines += [
            r"\ifnum\ifdefined\resizebox\wd0\else0\fi>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi"
        ]
        lines += [rf"\par\smallskip{{\footnotesize {latex(' '.join(self.notes))}\par}}"]
        return "\n".join([*lines, r"\end{table*}"]) + "\n"

    def place(self, line: Line, index: int) -> int | None:
        """0 for the best and 1 for the second best, as printed: values that look equal are marked alike."""
        column, own = self.columns[index], line.cells[index]
        if column.higher_is_better is None or not line.competes or not isinstance(own, int | float):
            return None
        values = [c for other in self.lines if other.competes and isinstance(c := other.cells[index], int | float)]
        printed = sorted({round(value, column.digits) for value in values}, reverse=column.higher_is_better)
        place = printed.index(round(own, column.digits))
        return place if place < 2 and len(printed) > 1 else None

    def _grid(self, escape: Callable[[str], str], marks: tuple[str, str], arrows: tuple[str, str]) -> list[list[str]]:
        def cell(line: Line, index: int) -> str:
            text, place = escape(_plain(line.cells[index], self.columns[index]) or "-"), self.place(line, index)
            return text if place is None else marks[place].format(text)

        arrow = {True: arrows[0], False: arrows[1], None: ""}
        header = [escape(self.corner), *(escape(c.label) + arrow[c.higher_is_better] for c in self.columns)]
        return [
            header,
            *([escape(line.name), *(cell(line, i) for i in range(len(self.columns)))] for line in self.lines),
        ]


def _plain(cell: float | str | None, column: Column) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else f"{cell:.{column.digits}f}"
