"""Which tables and figures a config has."""

from dataclasses import dataclass, field

from worldgauge.benchmarks.views import ViewSpec
from worldgauge.errors import UserError
from worldgauge.settings.root import Layout

TABLE_SUFFIXES = ("csv", "md", "tex")
FIGURE_SUFFIXES = ("pdf", "png")


@dataclass(frozen=True)
class BenchmarkContents:
    ranked: list[str] = field(default_factory=list)
    tables: list[ViewSpec] = field(default_factory=list)
    figures: list[ViewSpec] = field(default_factory=list)
    has_ratings: bool = False

    @property
    def others(self) -> list[str]:
        """The unranked owners that some table needs."""
        return [name for table in self.tables for name in table.others if name not in self.ranked]


Contents = dict[str, BenchmarkContents]  # by target


def has_consensus(contents: Contents) -> bool:
    return any(len(own.ranked) > 1 for own in contents.values())


def file_names(contents: Contents) -> list[str]:
    """Of every table and figure, under tables/."""
    tables = ["consensus"] if has_consensus(contents) else []
    figures = []
    for target, own in contents.items():
        tables += [table.name for table in own.tables]
        figures += [figure.name for figure in own.figures]
        if own.has_ratings:
            tables.append(f"{target}_people")
        if own.has_ratings and own.ranked:
            tables.append(f"{target}_agreement")
    names = [f"{table}.{suffix}" for table in tables for suffix in TABLE_SUFFIXES]
    return sorted(names + [f"figures/{figure}.{suffix}" for figure in figures for suffix in FIGURE_SUFFIXES])


def as_text(contents: Contents) -> str:
    return "".join(f"{name}\n" for name in file_names(contents))


def check_layout(contents: Contents, layout: Layout) -> None:
    tables = [table.name for own in contents.values() for table in own.tables]
    if layout.tables.ablation and not any(name.endswith("_ablation") for name in tables):
        raise UserError(
            f"tables.ablation: no model is called {layout.tables.ablation!r}. Give its name, not its label."
        )
    for name in layout.tables.columns:
        if name not in tables:
            raise UserError(
                f"tables.columns: there is no table {name!r} to choose from. There are: {', '.join(tables)}."
            )
