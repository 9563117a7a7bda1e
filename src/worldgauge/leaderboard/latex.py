"""Sets a table in booktabs LaTeX, to go into a paper as it is.

The type is never shrunk. Columns that do not fit side by side are split into parts, which stand one under the other in
one `tabular`. Rows that do not fit on a page go on in another float. The notes are those for the paper's reader.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest

from worldgauge.leaderboard.table import ARROWS, COVERAGE_LABEL, PUBLISHED_MARK, STAND_IN_MARK, Cell, Column, Table
from worldgauge.leaderboard.typesetting import POINTS, Box, box, escape_latex, stacked, width_of, wrapped

# In points. NeurIPS's text is 5.5 inches wide, which is less than both of CVPR's columns; one of those has 3.25.
PAGE_WIDTH, COLUMN_WIDTH = 397, 234
ROOMY_LABEL, NARROW_LABEL, WIDEST_TEXT = 180, 90, 110  # longer ones take several lines
NARROWEST_GAP, WIDEST_GAP = 4, 10  # between columns
MOST_LINES = 58  # in one float, which leaves room on a page for its caption and notes
MOST_NOTE_WORDS = 45
BEST_STEP_MARK = "§"
FONT = rf"\fontsize{{{POINTS}}}{{{POINTS + 1.5}}}\selectfont"
SHADING = r"\ifdefined\rowcolor\rowcolor[gray]{0.92}\fi"  # only if the document loads colortbl
PLACE_COMMANDS = {1: "textbf", 2: "underline"}
BETWEEN_WORDS, WITHIN_NAMES = r"(?<=\w{4})[ _-](?=\w)", r"(?<=\w\w)(-(?=\w)|(?=[A-Z][a-z]))"
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


@dataclass(frozen=True)
class SetColumn:
    header: Box
    group: Box  # the heading over it and its neighbours, with what they share
    cells: dict[str, Box]  # by row
    filled: set[str]  # the rows that have a value
    width: float  # without the gap to the next


Part = list[SetColumn]


@dataclass(frozen=True)
class Panel:
    """A header with rows under it, as lines of LaTeX."""

    source: list[str]
    lines: float  # of type


def as_latex(table: Table, label: str) -> str:
    """The floats, with their caption and notes. `label` makes the LaTeX label."""
    table = table.as_printed()
    if table.is_empty:
        return _no_table(table)
    layout = _best_layout(table)
    kind = "table" if layout.width <= COLUMN_WIDTH else "table*"
    title, notes = table.title.strip(), escape_latex(reader_notes(table))
    lines = [r"% Needs \usepackage{booktabs}."]
    for number, panels in enumerate(_pages(layout.panels)):
        caption = f"{title.removesuffix('.')}, continued" if number else title
        caption = escape_latex(caption if caption.endswith((".", "?", "!")) else f"{caption}.")
        lines += [
            rf"\begin{{{kind}}}[tp]",
            r"\centering",
            rf"\caption{{{caption}}}\label{{tab:{label}{f'-{number + 1}' if number else ''}}}",
            r"\vspace{2pt}" + layout.font,
            *layout.tabular(panels),
            *([rf"\par\smallskip\parbox{{{layout.text_width:.0f}pt}}{{\centering {notes}}}"] if notes else []),
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"


def as_tabular(table: Table) -> str:
    """For a float of the user's own."""
    table = table.as_printed()
    if table.is_empty:
        return _no_table(table)
    layout = _best_layout(table)
    # The group keeps the size at which it fits from spreading to the user's text.
    return "\n".join([f"{{{layout.font}%", *layout.tabular(layout.panels)]) + "}\n"


def reader_notes(table: Table) -> str:
    """If they are too long, remarks give way, which the methods paragraph makes too, and then the legend."""
    briefs = {note.brief: note.kind for note in table.printed_notes if note.brief}
    if any(name in table.rows for name in table.best_steps):
        briefs[f"{BEST_STEP_MARK}Step chosen on these cases."] = "chosen_step"
    by_importance = sorted(briefs, key=lambda brief: {"legend": 1, "few_items": 2, "remark": 2}.get(briefs[brief], 0))
    while len(" ".join(briefs).split()) > MOST_NOTE_WORDS:
        del briefs[by_importance.pop()]
    return " ".join(briefs)


def _no_table(table: Table) -> str:
    """A comment, so that a document which includes the file still compiles and shows nothing."""
    reasons = " ".join(word for note in table.printed_notes for word in note.text.split())
    return f"% There is no table. {''.join(filter(str.isprintable, reasons))}".strip() + "\n"


def _best_layout(table: Table) -> "_Layout":
    """The roomiest one, unless a tighter one takes fewer parts or fits a single column."""
    choices = [(ROOMY_LABEL, False), (NARROW_LABEL, False), (NARROW_LABEL, True)]
    layouts = [_Layout(table, widest_label, is_tight) for widest_label, is_tight in choices]
    return min(layouts, key=lambda layout: (len(layout.parts), layout.width > COLUMN_WIDTH))


def _pages(panels: Sequence[Panel]) -> list[list[Panel]]:
    pages: list[list[Panel]] = []
    for panel in panels:
        if not pages or sum(each.lines for each in [*pages[-1], panel]) > MOST_LINES:
            pages.append([])
        pages[-1].append(panel)
    return pages


class _Layout:
    """Which columns stand side by side, and the rows of each such part.

    A tight one has its spreads beneath their means, and labels such as `MotSmooth` on two lines.
    """

    def __init__(self, table: Table, widest_label: float, is_tight: bool) -> None:
        self._table = table
        self._labels = {name: _row_label(table, name, widest_label) for name in table.rows}
        self._label_width = NARROWEST_GAP + max(each.width for each in [box(table.corner), *self._labels.values()])
        self.parts = self._split(_set_columns(table, is_tight))
        self._column_count = max(map(len, self.parts))
        # The gaps take up what room there is, in one column of a paper if the table fits there.
        least = self._width_of(self.parts)
        room = (COLUMN_WIDTH if least <= COLUMN_WIDTH else PAGE_WIDTH) - least
        widening = max(0, min(WIDEST_GAP - NARROWEST_GAP, int(room / (self._column_count + 1))))
        self.width = least + widening * (self._column_count + 1)
        # In a narrower font the columns take less than their estimate, and a line of text should not outgrow them.
        self.text_width = max(0.8 * self.width, 0.9 * COLUMN_WIDTH)
        self.font = rf"{FONT}\setlength{{\tabcolsep}}{{{(NARROWEST_GAP + widening) / 2:g}pt}}"
        self.panels = [panel for part in self.parts for panel in self._panels(part)]

    def tabular(self, panels: Sequence[Panel]) -> list[str]:
        lines = [rf"\begin{{tabular}}{{l{'r' * self._column_count}}}"]
        for number, panel in enumerate(panels):
            lines += [r"\midrule[\heavyrulewidth]" if number else r"\toprule", *panel.source]
        return [*lines, r"\bottomrule", r"\end{tabular}"]

    def _split(self, columns: list[SetColumn]) -> list[Part]:
        """The fewest parts that fit. Of those, the ones that leave no column alone and cut the fewest groups."""
        groups = [list(own) for _, own in groupby(columns, key=lambda each: each.group)]
        sizes = range(1, len(columns) + 1)
        candidates = [_packed(groups, size) for size in sizes] + [_packed([columns], size) for size in sizes]
        fitting = [parts for parts in candidates if self._width_of(parts) <= PAGE_WIDTH]

        def flaws(parts: list[Part]) -> tuple[int, bool, int]:
            return len(parts), any(len(part) == 1 for part in parts), sum(len(_spans(part)) for part in parts)

        return min(fitting or candidates[:1], key=flaws)

    def _width_of(self, parts: Sequence[Part]) -> float:
        """The parts share the tabular's columns. A group's heading that is wider than its columns widens the last."""
        widths = []
        for part in parts:
            widths.append([NARROWEST_GAP + each.width for each in part])
            for group, start, end in _spans(part):
                widths[-1][end - 1] += max(0.0, NARROWEST_GAP + group.width - sum(widths[-1][start:end]))
        return self._label_width + sum(map(max, zip_longest(*widths, fillvalue=0.0)))

    def _panels(self, part: Part) -> Iterator[Panel]:
        """A row is left out of a part where it has no value. One that has none at all stands in the first."""
        shown = {name for each in part for name in each.filled}
        if part is self.parts[0]:
            shown |= {name for name, cells in self._table.rows.items() if not any(cell.text for cell in cells)}
        header = self._header(part)
        source, lines = list(header.source), header.lines
        for block in self._table.blocks:
            heading = self._heading(block.heading)
            names = [name for name in block.names if name in shown]
            for name in names:
                row = self._row(name, part)
                if lines > header.lines and lines + heading.lines + row.lines > MOST_LINES:
                    yield Panel(source, lines)
                    source, lines = list(header.source), header.lines
                for added in [heading, row] if name == names[0] or lines == header.lines else [row]:
                    source, lines = source + added.source, lines + added.lines
        yield Panel(source, lines)

    def _header(self, part: Part) -> Panel:
        labels = [box(self._table.corner), *(each.header for each in part)]
        source, lines = [_line(labels)], 1.0 + max(each.lines for each in labels)
        spans = _spans(part)
        if not any(group.latex for group, _, _ in spans):
            return Panel(source, lines)
        groups = [Box(rf"\multicolumn{{{end - start}}}{{c}}{{{group.latex}}}") for group, start, end in spans]
        rules = [rf"\cmidrule(lr){{{start + 2}-{end + 1}}}" for group, start, end in spans if group.latex]
        return Panel(
            [_line([Box(), *groups]), "".join(rules), *source], lines + 0.5 + max(group.lines for group, _, _ in spans)
        )

    def _heading(self, heading: str) -> Panel:
        if not heading:
            return Panel([r"\midrule"], 0.6)
        text = wrapped(heading, self.text_width, "textit")
        line = rf"\multicolumn{{{self._column_count + 1}}}{{l}}{{{text.latex}}} \\"
        return Panel([r"\midrule", line], 0.6 + text.lines)

    def _row(self, name: str, part: Part) -> Panel:
        cells = [self._labels[name], *(each.cells[name] for each in part)]
        cells += [Box()] * (self._column_count - len(part))  # so that shading reaches the edge
        shading = SHADING + " " if self._table.style_of(name).highlight else ""
        return Panel([shading + _line(cells)], max(each.lines for each in cells))


def _line(cells: Sequence[Box]) -> str:
    return " & ".join(each.latex for each in cells) + r" \\"


def _packed(groups: Sequence[Part], size: int) -> list[Part]:
    """Parts of at most so many columns. Only a group that is larger is cut."""
    parts: list[Part] = []
    for group in groups:
        for start in range(0, len(group), size):
            piece = group[start : start + size]
            if not parts or len(parts[-1]) + len(piece) > size:
                parts.append([])
            parts[-1] += piece
    return parts


def _spans(part: Part) -> list[tuple[Box, int, int]]:
    """Each group's heading, with its first position and the one after its last."""
    spans, start = [], 0
    for group, own in groupby(each.group for each in part):
        spans.append((group, start, start := start + len(list(own))))
    return spans


def _row_label(table: Table, name: str, widest: float) -> Box:
    marks = PUBLISHED_MARK * (name in table.published) + BEST_STEP_MARK * (name in table.best_steps)
    return wrapped(table.label_of(name) + marks, widest, "textbf" if table.style_of(name).highlight else "")


def _set_columns(table: Table, is_tight: bool) -> list[SetColumn]:
    result: list[SetColumn] = []
    for group, members in groupby(table.columns, key=lambda column: column.group):
        columns = list(members)
        # What all columns of a group share is said once, in its heading.
        shared = [fact for fact in columns[0].facts if group and all(fact in column.facts for column in columns)]
        heading = box(f"{group} ({', '.join(shared)})" if shared else group)
        if shared not in ([], ["%"]) and heading.width > len(columns) * width_of("00.0000"):
            heading = stacked([box(group), box(", ".join(shared))], "b", "c")
        for column in columns:
            cells = {name: row[len(result)] for name, row in table.rows.items()}
            boxes = _set_cells(cells, spreads_beneath=is_tight)
            cell_width = max(each.width for each in boxes.values())
            facts = [box(fact) for fact in column.facts if fact not in shared]
            lines = _label_lines(column, cell_width, is_tight) + facts
            header = stacked(lines, "b")
            if column.spreads and not is_tight:  # flush right, it would stand over the spreads alone
                header = replace(header, latex=rf"\multicolumn{{1}}{{c}}{{{stacked(lines, 'b', 'c').latex}}}")
            filled = {name for name, cell in cells.items() if cell.text}
            result.append(SetColumn(header, heading, boxes, filled, max(cell_width, header.width)))
    # The coverage qualifies every part, so it stands first.
    labels = [column.label for column in table.columns]
    if COVERAGE_LABEL in labels:
        result.insert(0, result.pop(labels.index(COVERAGE_LABEL)))
    return result


def _label_lines(column: Column, cell_width: float, is_tight: bool) -> list[Box]:
    """A label that is wider than its cells takes two lines, if it has a place to break at."""
    label = (column.short or column.label) + column.mark
    arrow = box(ARROWS[column.higher_is_better])
    choices = [[label]]
    if width_of(label) + arrow.width > cell_width:
        breaks = re.finditer(f"{BETWEEN_WORDS}|{WITHIN_NAMES}" if is_tight else BETWEEN_WORDS, label)
        choices += [[label[: each.end()], label[each.end() :]] for each in breaks]
    narrowest = min(choices, key=lambda lines: max(map(width_of, lines)))
    *first, last = (wrapped(line, WIDEST_TEXT, ragged="left") for line in narrowest)
    return [*first, last + arrow]


def _set_cells(cells: dict[str, Cell], spreads_beneath: bool) -> dict[str, Box]:
    """Blank space after a shorter number or spread keeps the decimal points one under the other."""
    decimals = {name: match[1] or "" for name, cell in cells.items() if (match := NUMBER.fullmatch(cell.text))}
    most_decimals = max(decimals.values(), key=len, default="")
    longest_spread = "" if spreads_beneath else max((cell.spread for cell in cells.values()), key=len)
    most_marks = max(map(_marks, cells.values()), key=len)
    boxes = {}
    for name, cell in cells.items():
        if cell.text and name not in decimals:
            boxes[name] = wrapped(cell.text, WIDEST_TEXT, ragged="left")
            continue
        line, beneath = _number(cell.text) if cell.text else box("–"), []
        if cell.place:
            line = line.inside(PLACE_COMMANDS[cell.place])
        blank = most_decimals[len(decimals[name]) :] if cell.text else ""
        if cell.spread and spreads_beneath:
            beneath.append(_plus_minus(cell.spread))
        elif cell.spread:
            line += _plus_minus(cell.spread)
            blank += "0" * (len(longest_spread) - len(cell.spread))
        marks = _marks(cell)
        line += box(marks)
        padding = box(re.sub(r"\d", "0", blank))
        if longest_spread and not cell.spread:
            padding += _plus_minus(re.sub(r"\d", "0", longest_spread))
        padding += box(most_marks[len(marks) :])
        if padding.latex:
            line += padding.inside("hphantom")
        if cell.low:
            beneath.append(box("[") + _number(cell.low) + Box(", ", width_of(",,")) + _number(cell.high) + box("]"))
        boxes[name] = stacked([line, *beneath], "t")
    return boxes


def _marks(cell: Cell) -> str:
    return STAND_IN_MARK * cell.is_stand_in + "*" * cell.is_significant


def _number(text: str) -> Box:
    return box(text.replace("-", "−"))


def _plus_minus(spread: str) -> Box:
    return Box(r"$\pm$", width_of("±")) + box(spread)
