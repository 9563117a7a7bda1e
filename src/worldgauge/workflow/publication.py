"""Input functions of the tables, the figures and the report, which span the benchmarks."""

import sys
from dataclasses import asdict, dataclass
from typing import Any

from worldgauge.benchmarks.views import ViewSpec
from worldgauge.errors import UserError
from worldgauge.report.contents import BenchmarkContents, Contents, check_layout, file_names
from worldgauge.report.html.links import page_id, page_name
from worldgauge.report.tables import figures_of, tables_of
from worldgauge.stages.scorecard_assembly import variant_of
from worldgauge.workflow.configured import BenchmarkFiles
from worldgauge.workflow.paths import Wildcards
from worldgauge.workflow.project import Project

CAPTION = "../captions/exhibit.rst"


@dataclass(frozen=True)
class OwnedExhibit:
    exhibit: ViewSpec
    owner: BenchmarkFiles

    @property
    def inputs(self) -> dict[str, list[str]]:
        owner, backbones = self.owner, self.exhibit.backbones
        return {
            "scorecards": owner.scorecards(owner.ranked),
            "samples": owner.samples(owner.ranked),
            "other_scorecards": owner.scorecards(self.exhibit.others),
            "other_samples": owner.samples(self.exhibit.others),
            "clips": owner.of_each(owner.clip_owners, ".clips.json") if backbones else [],
            "features": owner.feature_files(backbones),
        }


class Publication:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.tables: dict[str, OwnedExhibit] = {}
        self.figures: dict[str, OwnedExhibit] = {}
        self._page_owners = {page_id(name): name for each in project.with_generators for name in each.ranked}
        self.contents: Contents = {each.target: _contents_of(each) for each in project.configured}
        for target, own in self.contents.items():
            self.tables |= {table.name: OwnedExhibit(table, project.benchmarks[target]) for table in own.tables}
            self.figures |= {figure.name: OwnedExhibit(figure, project.benchmarks[target]) for figure in own.figures}

    @property
    def contents_param(self) -> dict[str, Any]:
        return {target: asdict(own) for target, own in self.contents.items()}

    def table_files(self, _wildcards: object = None) -> list[str]:
        self._check_layout()
        return [f"{self._project.results}/tables/{name}" for name in file_names(self.contents)]

    def bundle_inputs(self, _wildcards: object = None) -> dict[str, list[str]]:
        self._project.require_something_to_score()
        self._check_layout()
        files = {}
        for target, own in self.contents.items():
            owner = self._project.benchmarks[target]
            backbones = list(dict.fromkeys(name for figure in own.figures for name in figure.backbones))
            files[f"{target}_scorecards"] = owner.scorecards([*own.ranked, *own.others])
            files[f"{target}_samples"] = owner.samples([*own.ranked, *own.others])
            files[f"{target}_clips"] = owner.of_each(owner.clip_owners, ".clips.json") if backbones else []
            files[f"{target}_features"] = owner.feature_files(backbones)
            people = [owner.ratings_table, f"{owner.root}/human_agreement.csv"]
            files[f"{target}_people"] = people if own.has_ratings else []
        return files

    def _check_layout(self) -> None:
        try:
            check_layout(self.contents, self._project.settings.layout())
        except UserError as error:
            sys.exit(f"worldgauge: {error}")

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
        return {"scorecards": owner.scorecards([generator]), "samples": owner.samples([generator])}

    def explorer_inputs(self, wildcards: Wildcards) -> dict[str, list[str]]:
        owner = self._project.benchmark(wildcards)
        with_clips = [
            name for name in owner.ranked if name in owner.clip_owners and not owner.benchmark.is_unranked(name)
        ]
        shards = owner.shards if with_clips and owner.settings.report.previews else []
        return {
            "scorecards": owner.scorecards(owner.ranked),
            "samples": owner.samples(owner.ranked),
            "comparisons": [f"{owner.root}/comparisons.csv"],
            "clips": owner.of_each(with_clips, ".clips.json"),
            "judges": [folder for name in with_clips for folder in owner.judge_folder(name)],
            "previews": [f"{owner.root}/.previews/{shard}.json" for shard in shards],
            "preview_folders": [f"{self._project.results}/report/previews/{owner.target}-{shard}" for shard in shards],
            "features": owner.feature_files(
                owner.benchmark.report.curve_backbones(owner.settings) if with_clips else []
            ),
        }

    @property
    def comparisons_of_models(self) -> list[str]:
        """Without seeds or steps, a model is a generator."""
        files = []
        for each in self._project.with_generators:
            has_variants = any(variant_of(each.settings, name) for name in each.ranked)
            files.append(f"{each.root}/{'model_comparisons' if has_variants else 'comparisons'}.csv")
        return files

    @property
    def first_page_figures(self) -> list[str]:
        names = [name for name in self.figures if name.endswith(("_scores", "_steps"))]
        return [f"{self._project.results}/tables/figures/{name}.png" for name in names]


def _contents_of(owner: BenchmarkFiles) -> BenchmarkContents:
    has_ratings = bool(owner.ratings_file)
    if not owner.generators:
        return BenchmarkContents(has_ratings=has_ratings)
    tables = tables_of(owner.benchmark, owner.settings, owner.ranked)
    return BenchmarkContents(owner.ranked, tables, figures_of(owner.benchmark, owner.settings), has_ratings)


def as_table(name: str, form: str) -> dict[str, object]:
    """The arguments of Snakemake's `report()`. The rule's `caption` param has the caption's text."""
    return {"caption": CAPTION, "category": "Tables", "labels": {"table": name, "form": form}}


def as_figure(name: str, form: str) -> dict[str, object]:
    return {"caption": CAPTION, "category": "Figures", "labels": {"figure": name, "form": form}}
