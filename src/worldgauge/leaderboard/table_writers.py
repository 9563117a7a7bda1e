"""Writes a table as CSV, Markdown or booktabs LaTeX.

Users' text, such as a generator's label, is escaped, so that it can neither break a document nor add markup to it.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from worldgauge.io.outputs import write_csv, write_text
from worldgauge.leaderboard.table import PUBLISHED_MARK, STAND_IN_MARK, Cell, Table

WARNING_KINDS = ("not_comparable", "coverage", "chosen_step", "inexact", "judge")  # these also reach the CSV form
# Rows are shaded only if the document loads colortbl.
SHADING = r"\ifdefined\rowcolor\rowcolor[gray]{0.92}\fi"

GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho - sigma tau upsilon phi"
# The characters that LaTeX has a command for in mathematics.
MATH_COMMANDS = (
    {chr(ord("α") + index): name for index, name in enumerate(GREEK.split()) if name != "-"}
    | {"Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Π": "Pi", "Σ": "Sigma", "Φ": "Phi", "Ω": "Omega"}
    | {"χ": "chi", "ψ": "psi", "ω": "omega", "±": "pm", "×": "times", "≤": "leq", "≥": "geq", "→": "rightarrow"}
)
LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*`'"},
    **{character: rf"\ensuremath{{\{name}}}" for character, name in MATH_COMMANDS.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\texttt{\char34}",
    "†": r"\ensuremath{^\dagger}",
    "‡": r"\ensuremath{^\ddagger}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
}
COMMON_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u0327"  # pdfLaTeX knows the Latin-1 letters with these


@dataclass(frozen=True)
class _Markup:
    """How Markdown or LaTeX writes the parts of a cell."""

    escape: Callable[[str], str]
    marks: dict[int, str]  # by place
    arrows: dict[bool | None, str]  # by `higher_is_better`
    spread: str
    interval: str
    significant: str


def write_table(table: Table, paths: Iterable[Path], label: str) -> None:
    """Writes each file in the form that its suffix names. `label` is the table's LaTeX label."""
    for path in paths:
        if path.suffix == ".csv":
            _write_csv(table, path)
        elif path.suffix == ".md":
            write_text(path, as_markdown(table.without_details()))
        elif path.name.endswith(".body.tex"):
            write_text(path, as_tabular(table.without_details()))
        else:
            write_text(path, as_latex(table.without_details(), label))


def as_markdown(table: Table) -> str:
    grid = [_header(table, MARKDOWN), [":--", *("--:" for _ in table.columns)]]
    is_under_heading = False
    for block in table.blocks:
        if block.heading or is_under_heading:
            grid.append([f"*{escape_markdown(block.heading)}*" if block.heading else "", *("" for _ in table.columns)])
        is_under_heading = bool(block.heading)
        grid += [_row(table, name, MARKDOWN) for name in block.names]
    body = "\n".join(f"| {' | '.join(row)} |" for row in grid)
    notes = [escape_markdown(note.text) for note in table.printed_notes]
    return "\n\n".join([f"**{escape_markdown(table.title)}**", body, *notes]) + "\n"


def as_tabular(table: Table) -> str:
    body = []
    for block in table.blocks:
        body.append(r"\midrule")
        if block.heading:
            body.append(
                rf"\multicolumn{{{len(table.columns) + 1}}}{{l}}{{\textit{{{escape_latex(block.heading)}}}}} \\"
            )
        for name in block.names:
            shading = SHADING if table.style_of(name).highlight else ""
            body.append(shading + " & ".join(_row(table, name, LATEX)) + r" \\")
    header = " & ".join(_header(table, LATEX)) + r" \\"
    begin = rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}"
    return "\n".join([begin, r"\toprule", header, *body, r"\bottomrule", r"\end{tabular}"]) + "\n"


def as_latex(table: Table, label: str) -> str:
    notes = escape_latex(" ".join(note.text for note in table.printed_notes))
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table*}",
        r"\centering\small",
        r"\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{escape_latex(table.title)}.}}\label{{tab:{label}}}",
        rf"\sbox0{{{as_tabular(table).strip()}}}",
        # A table too wide for the page is scaled down if graphicx is loaded.
        r"\ifnum\ifdefined\resizebox\wd0\else0\fi>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
        rf"\par\smallskip{{\footnotesize {notes}\par}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _write_csv(table: Table, path: Path) -> None:
    """Each number has a cell of its own. What qualifies the numbers follows them, in further columns."""
    header = [table.corner, *(column.label for column in table.columns)]
    rows = []
    for block in table.blocks:
        for name in block.names:
            texts = [cell.text.removeprefix("+") if cell.value != cell.text else cell.text for cell in table.rows[name]]
            row: dict[str, object] = dict(zip(header, [table.label_of(name), *texts], strict=True))
            rows.append(row if table.is_for_a_program else row | _qualifiers(table, name))
    write_csv(path, rows, header)


def _qualifiers(table: Table, name: str) -> dict[str, object]:
    qualifiers: dict[str, object] = {}
    for column, cell in zip(table.columns, table.rows[name], strict=True):
        if column.spreads:
            qualifiers[f"{column.label} sd"] = cell.spread
        if column.intervals:
            qualifiers[f"{column.label} low"] = cell.low.removeprefix("+")
            qualifiers[f"{column.label} high"] = cell.high.removeprefix("+")
        if column.is_signed:
            qualifiers[f"{column.label} significant"] = cell.is_significant
    if any(style.group for style in table.styles.values()):
        qualifiers["group"] = table.style_of(name).group or ""
    if table.published:
        qualifiers["published"] = name in table.published
    if any(column.stand_ins for column in table.columns):
        qualifiers["stand_ins"] = "; ".join(column.label for column in table.columns if name in column.stand_ins)
    if table.unranked:
        qualifiers["not_ranked"] = table.unranked.get(name, "")
    warning = " ".join(note.text for note in table.notes if note.kind in WARNING_KINDS)
    if warning:
        qualifiers["warning"] = warning
    return qualifiers


def _header(table: Table, markup: _Markup) -> list[str]:
    labels = []
    for column in table.columns:
        label = column.latex_label if markup is LATEX and column.latex_label else markup.escape(column.label)
        labels.append(label + markup.arrows[column.higher_is_better])
    return [markup.escape(table.corner), *labels]


def _row(table: Table, name: str, markup: _Markup) -> list[str]:
    label = markup.escape(table.label_of(name) + (PUBLISHED_MARK if name in table.published else ""))
    if table.style_of(name).highlight:
        label = markup.marks[1].format(label)
    return [label, *(_cell(cell, markup) for cell in table.rows[name])]


def _cell(cell: Cell, markup: _Markup) -> str:
    text = markup.escape(cell.text or "-")
    if markup is LATEX and isinstance(cell.value, float) and text.startswith("-"):
        text = f"$-${text[1:]}"
    if cell.place:
        text = markup.marks[cell.place].format(text)
    if cell.is_stand_in:
        text += markup.escape(STAND_IN_MARK)
    if cell.is_significant:
        text += markup.significant
    if cell.spread:
        text += markup.spread.format(cell.spread)
    if cell.low:
        text += markup.interval.format(cell.low, cell.high)
    return text


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.)", r"\\\1", " ".join(text.split()))


def escape_latex(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub("-(?=-)", "-{}", escaped)


def _latex_character(character: str) -> str:
    if character in LATEX_ESCAPES or (character.isascii() and character.isprintable()):
        return LATEX_ESCAPES.get(character, character)
    if ord(character) < 0x100 and unicodedata.normalize("NFD", character)[-1] in COMMON_ACCENTS:
        return character
    # pdfLaTeX stops on a character that it has no glyph for, so there it gets the code point.
    code = f"{{[U+{ord(character):04X}]}}"
    return rf"{{\ifdefined\Umathcode {character}\else{code}\fi}}" if character.isprintable() else code


MARKDOWN = _Markup(
    escape_markdown, {1: "**{}**", 2: "<u>{}</u>"}, {True: " ↑", False: " ↓", None: ""}, " ± {}", " ({} to {})", r"\*"
)
LATEX = _Markup(
    escape_latex,
    {1: r"\textbf{{{}}}", 2: r"\underline{{{}}}"},
    {True: r"\,$\uparrow$", False: r"\,$\downarrow$", None: ""},
    r"\,{{\scriptsize$\pm$\,{}}}",
    r" {{\scriptsize[${}$, ${}$]}}",
    "$^*$",
)
