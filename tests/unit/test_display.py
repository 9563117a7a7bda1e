import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from worldgauge.leaderboard.latex import as_latex
from worldgauge.leaderboard.table import LEGEND, Column, Table
from worldgauge.leaderboard.table_writers import as_markdown, escape_markdown


def test_marks_follow_direction_and_ties_and_skip_controls():
    cells = pd.DataFrame([[0.5, 0.2], [0.501, -0.1], [0.3, None], [0.9, -1]], index=["a", "b", "c", "control"])
    table = Table("T", cells, [Column("up"), Column("gap", 1, False)], controls=["control"])
    places = [[row[index].place for row in table.rows.values()] for index in (0, 1)]
    assert places == [[1, 1, 2, None], [2, 1, None, None]]


def test_the_legend_of_marks_is_printed_only_with_marks():
    def forms(values):
        table = Table("T", pd.DataFrame(values, index=["a", "b"]), [Column("up")], [LEGEND])
        return as_markdown(table), as_latex(table, "t")

    assert all(LEGEND.text in form for form in forms([0.5, 0.3]))
    assert not any(LEGEND.text in form for form in forms([0.5, 0.5]))


@given(st.text(st.sampled_from(r"ab \`*_[]()<>|&~$#!;:/"), min_size=1).map(lambda text: " ".join(text.split())))
def test_any_name_is_plain_text_in_a_markdown_table(name):
    tokens = MarkdownIt("js-default").parse(f"| x |\n|---|\n| {escape_markdown(name)} |")
    cell = [token for token in tokens if token.type == "inline"][-1]
    assert {child.type for child in cell.children} <= {"text"}
    assert "".join(child.content for child in cell.children) == name
