"""What tables and figures take from the config. A bundle stores it, for a co-author to edit."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
)

from worldgauge.settings.generators import is_control
from worldgauge.settings.section import CommaSeparated, Section

Baselines = Literal["published"]


class TableSettings(Section):
    columns: dict[str, Annotated[list[str], Field(min_length=1), CommaSeparated]] = {}
    """By table: the columns to keep, in order, as in `{memobench: [PSNR, SSIM]}`. Headings and metric ids both work."""
    captions: dict[str, Annotated[str, Field(pattern=r"\S")]] = {}
    """By table: its caption, as plain text, as in `{memobench: Results on MemoBench.}`."""
    intervals: bool = False
    """Print each score's 95% interval beside it."""
    ablation: str | None = None
    """A model. Each of its benchmarks gets a table of the other models' differences from it."""
    bold_published: bool = False
    """Let the published rows compete for bold and underline. The table then says how they differ from yours."""


class FigureLayout(Section):
    width: Literal["column", "page"] = "page"
    """[Of every figure](figures.md): `column` is 3.25 inches, and `page` 6.875."""
    metrics: dict[str, Annotated[list[str], Field(min_length=1), CommaSeparated]] = {}
    """By benchmark: the panels of its figures of scores and steps, as in `{memobench: [PSNR, ORS]}`. Unset: as many as
    fit on a page."""
    colour_order: list[str] = []
    """The models that take the first colours, in this order. The others follow as the config names them."""

    def with_models(self, models: Iterable[str]) -> "FigureLayout":
        """With a place in `colour_order` for each of these."""
        order = list(dict.fromkeys([*self.colour_order, *(name for name in models if not is_control(name))]))
        return FigureLayout(width=self.width, metrics=self.metrics, colour_order=order)


def _case_names(given: object) -> object:
    """YAML reads an id such as 3 as a number."""
    names = given if isinstance(given, list | tuple) else [given]
    return [str(name) if type(name) is int else name for name in names]


CaseNames = Annotated[
    list[str], Field(min_length=1), BeforeValidator(_case_names, json_schema_input_type=list[str | int] | str | int)
]


class FigureSettings(FigureLayout):
    """With the keys that need videos, and so are no part of a bundle."""

    cases: dict[str, CaseNames] = {}
    """By benchmark: the cases of [a strip of frames](figures.md#a-strip-of-frames), as in `{memobench: ["007"]}`."""
    frames: int = Field(5, ge=2, le=12)
    """How many frames of each clip a strip shows."""


class RowStyle(Section):
    label: str | None = None
    highlight: bool = False
    group: str | None = None
    table_step: NonNegativeInt | Literal["best"] | None = None


class Layout(Section):
    """All that tables and figures take from the config."""

    rows: dict[str, RowStyle] = {}  # by model
    baselines: Baselines | None = None
    tables: TableSettings = Field(default_factory=TableSettings)
    figures: FigureLayout = Field(default_factory=FigureLayout)

    def style_of(self, model: str) -> RowStyle:
        return self.rows.get(model) or RowStyle()
