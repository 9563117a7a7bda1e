"""Input functions of the tables, the figures and the report, which span the benchmarks."""

import sys
from dataclasses import dataclass

from worldgauge.benchmarks.views import Exhibit
from worldgauge.reporting.exhibits import figures_of, tables_of
from worldgauge.reporting.page.names import page_id, page_name
from worldgauge.workflow.benchmark_files import BenchmarkFiles
from worldgauge.workflow.project import Project
from worldgauge.workflow.wildcards import Wildcards

CAPTION = "../captions/exhibit.rst"
TABLE_SUFFIXES = ("csv", "md", "tex")
FIGURE_SUFFIXES = ("pdf", "png")


@dataclass(frozen=True)
class OwnedExhibit:
    exhibit: Exhibit
    owner: BenchmarkFiles

    @property
    def inputs(self) -> dict[str, list[str]]:
        owner, backbones = self.owner, self.exhibit.backbones
        return {
            "scorecards": owner.scorecards(owner.ranked),
            "samples": owner.samples(owner.ranked),
            "clips": owner.of_each(owner.clip_owners, ".clips.json") if backbones else [],
            "features": owner.feature_files(backbones),
        }


class Publication:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.tables: dict[str, OwnedExhibit] = {}
        self.figures: dict[str, OwnedExhibit] = {}
        self._page_owners = {page_id(name): name for each in project.with_generators for name in each.ranked}
        for owner in project.with_generators:
            for table in tables_of(owner.benchmark, project.settings):
                self.tables[table.name] = OwnedExhibit(table, owner)
            for figure in figures_of(owner.benchmark, project.settings):
                self.figures[figure.name] = OwnedExhibit(figure, owner)

    @property
    def file_names(self) -> list[str]:
        """Of every table and figure, under tables/."""
        tables = list(self.tables)
        for each in self._project.with_ratings:
            tables.append(f"{each.target}_people")
            if each.generators:
                tables.append(f"{each.target}_agreement")
        if any(len(each.ranked) > 1 for each in self._project.with_generators):
            tables.append("consensus")
        names = [f"{table}.{suffix}" for table in tables for suffix in TABLE_SUFFIXES]
        names += [f"figures/{figure}.{suffix}" for figure in self.figures for suffix in FIGURE_SUFFIXES]
        return sorted(names)

    @property
    def scorecards(self) -> list[str]:
        """Of every ranked generator on every benchmark."""
        return [path for each in self._project.with_generators for path in each.scorecards(each.ranked)]

    @property
    def samples(self) -> list[str]:
        return [path for each in self._project.with_generators for path in each.samples(each.ranked)]

    @property
    def page_names(self) -> list[str]:
        return [page_name(each.target, name) for each in self._project.with_generators for name in each.ranked]

    def page_inputs(self, wildcards: Wildcards) -> dict[str, list[str]]:
        owner = self._project.benchmark(wildcards)
        generator = self._page_owners.get(wildcards.page)
        if generator is None or generator not in owner.ranked:
            sys.exit(f"worldgauge: no generator of this config has the page {wildcards.target}-{wildcards.page}.html.")
        return {
            "scorecards": owner.scorecards([generator]),
            "samples": owner.samples([generator]),
            "clips": owner.if_it_has_clips(generator, ".clips.json"),
            "judge": owner.judge_folder(generator),
        }


def as_table(name: str, form: str) -> dict[str, object]:
    """The arguments of Snakemake's `report()`. The rule's `caption` param has the caption's text."""
    return {"caption": CAPTION, "category": "Tables", "labels": {"table": name, "form": form}}


def as_figure(name: str, form: str) -> dict[str, object]:
    return {"caption": CAPTION, "category": "Figures", "labels": {"figure": name, "form": form}}
