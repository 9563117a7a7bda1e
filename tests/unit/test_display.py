import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from worldgauge.display.markup import markdown
from worldgauge.display.table import Column, Table


def test_marks_follow_direction_and_ties_and_skip_controls():
    cells = pd.DataFrame([[0.5, 0.2], [0.501, -0.1], [0.3, None], [0.9, -1]], index=["a", "b", "c", "control"])
    table = Table("T", cells, [Column("up"), Column("gap", 1, False)], controls=["control"])
    places = [[row[index].place for row in table.rows.values()] for index in (0, 1)]
    assert places == [[1, 1, 2, None], [2, 1, None, None]]


@given(st.text(st.sampled_from(r"ab \`*_[]()<>|&~$#!;:/"), min_size=1).map(lambda text: " ".join(text.split())))
def test_any_name_is_plain_text_in_a_markdown_table(name):
    tokens = MarkdownIt("js-default").parse(f"| x |\n|---|\n| {markdown(name)} |")
    cell = [token for token in tokens if token.type == "inline"][-1]
    assert {child.type for child in cell.children} <= {"text"}
    assert "".join(child.content for child in cell.children) == name
