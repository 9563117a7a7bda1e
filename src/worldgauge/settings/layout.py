"""How scores are laid out in tables and figures. Nothing here can change a score."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from worldgauge.settings.section import CommaSeparated, Section

Baselines = Literal["published"]


class TableSettings(Section):
    columns: dict[str, Annotated[list[str], Field(min_length=1), CommaSeparated]] = {}
    """By table: the columns to keep, in order, as in `{memobench: [PSNR, SSIM]}`. Headings and metric ids both work."""
    intervals: bool = False
    """Print each score's 95% interval beside it."""
    ablation: str | None = None
    """A model. Each of its benchmarks gets a table of the other models' differences from it."""
    bold_published: bool = False
    """Let the published rows compete for bold and underline. The table then says how they differ from yours."""


class RowStyle(Section):
    label: str | None = None
    highlight: bool = False
    group: str | None = None
    table_step: NonNegativeInt | None = None


class Layout(Section):
    """All that tables and figures take from the config."""

    rows: dict[str, RowStyle] = {}  # by model
    baselines: Baselines | None = None
    tables: TableSettings = Field(default_factory=TableSettings)

    def style_of(self, model: str) -> RowStyle:
        return self.rows.get(model) or RowStyle()
