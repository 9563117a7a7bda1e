"""WorldReasonBench as shared code sees it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.abilities import (
    STILL_SIDE,
    ControlVideo,
    VideosToMake,
    black_video,
    control_names,
    held_still,
)
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.views import JudgeComment, ViewInputs, ViewSpec
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, Case
from worldgauge.benchmarks.worldreasonbench.listing import (
    is_level_owner,
    judges_pairs,
    level_owners,
    list_clips,
    own_video_generators,
    videos_to_make,
)
from worldgauge.benchmarks.worldreasonbench.metrics import GLOSSARY, METRIC_SET, PUBLISHED
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings, own_settings
from worldgauge.benchmarks.worldreasonbench.sources import downloads
from worldgauge.errors import ClipError, UserError
from worldgauge.judge.identity import judge_weights
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import authors_wording
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.generators import is_control
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from worldgauge.judge.client import Judge
    from worldgauge.judge.query import Part
    from worldgauge.leaderboard.table import Table


class WorldReasonBench(Benchmark[Case]):
    metric_set = METRIC_SET
    case_type = Case
    settings_type = WorldReasonBenchSettings
    folder_help = "A folder of `<id>` videos, flat or in category folders."
    facets = {"category": "Category", "sub_category_v2": "Sub-category"}
    glossary = GLOSSARY
    published = PUBLISHED
    beside_scorecard = ("protocol_results.json",)
    judge_temperature = 0
    ratings_table = "human_elo.csv"

    def check_settings(self, settings: Settings) -> None:
        own = own_settings(settings)
        if own.pairs:
            settings.check_judge(self.target)
        if own.rating_model and settings.judge_of(self.target).provider == "embedded":
            raise ValueError("worldreasonbench.rating_model needs a judge service; the embedded judge has one model")

    def ratings_file(self, settings: Settings) -> str | None:
        return own_settings(settings).pairs

    def downloads(self, settings: Settings) -> Downloads | None:
        return downloads(own_settings(settings))

    def has_cases(self, settings: Settings) -> bool:
        own = own_settings(settings)
        return bool(own.qa) and set(own.protocols) != {"pairwise"}

    def videos_to_make(self, settings: Settings, listing: Listing[Case]) -> VideosToMake:
        cases = {name: case for name, case in listing.cases.items() if not case.pairs}
        return videos_to_make(own_settings(settings), cases)

    def is_unranked(self, owner: str) -> bool:
        return owner == PAIRS_OWNER or is_level_owner(owner)

    def clip_owners(self, settings: Settings) -> list[str]:
        generators = own_video_generators(settings)
        controls = control_names(own_settings(settings).controls) if generators else []
        owners = [*generators, *controls, *level_owners(settings)]
        if judges_pairs(settings):
            owners.append(PAIRS_OWNER)
        if settings.generators_of(self.target) and not owners:
            raise UserError("A generator has WorldReasonBench videos, so worldreasonbench.qa must name the QA files.")
        return owners

    def is_generated(self, case: Case) -> bool:
        return not case.pairs

    def control(self, settings: Settings, kind: str, case: Case, reference: ProbedClip | None) -> ControlVideo:
        if kind == "black":
            return black_video()
        from worldgauge.media.images import read_input_image

        if not case.image:
            raise ClipError("its input image was not found, so there is none to hold still (worldreasonbench.images)")
        return held_still(read_input_image(case.image, STILL_SIDE))

    def listing(self, settings: Settings) -> Listing[Case]:
        return list_clips(settings)

    def weights(self, settings: Settings) -> dict[str, Source]:
        return judge_weights(settings, self.target)

    def is_judged(self, settings: Settings) -> bool:
        return True

    def prompts(self, settings: Settings) -> Prompts:
        folder = Path(__file__).parent / "prompts"
        return Prompts(folder, own_settings(settings).prompts, authors_wording(settings, self.target))

    def assignments(
        self, settings: Settings, own: GeneratorClips[Case], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterable[Assignment]:
        from worldgauge.benchmarks.worldreasonbench.judge import assignments

        return assignments(settings, own, judge, self.prompts(settings))

    def judge_deviations(self, settings: Settings, model: str) -> Iterable[str]:
        from worldgauge.benchmarks.worldreasonbench.judge import deviations

        return deviations(settings, model)

    def judging_models(self, settings: Settings) -> list[str | None]:
        own = own_settings(settings)
        models = {None if protocol == "qa" else own.rating_model for protocol in own.protocols}
        return sorted(models, key=bool)

    def shown(self, settings: Settings, clip: ProbedClip) -> "Part":
        from worldgauge.benchmarks.worldreasonbench.judge import as_shown

        return as_shown(settings.judge_of(self.target), clip)

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        from worldgauge.benchmarks.worldreasonbench.records import judged_values

        return list(judged_values(judge))

    def has_spot_check(self, settings: Settings) -> bool:
        return "qa" in own_settings(settings).protocols

    def spot_questions(self, case: Case) -> list[SpotQuestion]:
        from worldgauge.benchmarks.worldreasonbench.records import spot_questions

        return spot_questions(case)

    def evaluations_needed(self, settings: Settings, generator: str) -> list[str]:
        """Every generator with a folder is told how far the judge agrees with people on the pairs."""
        if is_level_owner(generator) or is_control(generator):
            return [generator]
        if generator != PAIRS_OWNER and generator not in settings.generators_of(self.target):
            return []
        return [owner for owner in self.clip_owners(settings) if owner in (generator, PAIRS_OWNER)]

    def combine(self, settings: Settings, generator: str, evaluations: Mapping[str, Evaluation]) -> Evaluation:
        from worldgauge.benchmarks.worldreasonbench.protocols import combine

        return combine(own_settings(settings).protocols, generator, evaluations)

    def importer(self, settings: Settings) -> Importer:
        from worldgauge.benchmarks.worldreasonbench.importer import FORMATS, read

        return Importer(FORMATS, read)

    def tables(self, settings: Settings) -> list[ViewSpec]:
        tables = []
        if self._may_have(settings, "qa"):
            tables.append(ViewSpec("worldreasonbench", "Score PR, overall and by category."))
            tables.append(ViewSpec("worldreasonbench_diagnostics", "QA accuracy, and its share by kind of question."))
        if self._may_have(settings, "pointwise"):
            tables.append(ViewSpec("worldreasonbench_pointwise", "The point-wise score, on the paper's scale."))
        levels = tuple(level_owners(settings))
        if levels:
            tables.append(ViewSpec("worldreasonbench_delta_rg", "What the hints in a prompt are worth.", others=levels))
        if judges_pairs(settings):
            caption = "How far the judge agrees with people, by category."
            tables.append(ViewSpec("worldreasonbench_judge", caption, others=(PAIRS_OWNER,)))
        return tables

    def build_table(self, name: str, inputs: ViewInputs) -> "Table":
        from worldgauge.benchmarks.worldreasonbench.views import TABLES, judge_table, prompt_gap_table

        if name == "worldreasonbench_delta_rg":
            return prompt_gap_table(inputs)
        if name == "worldreasonbench_judge":
            return judge_table(inputs)
        return TABLES[name](inputs.leaderboard)

    def figures(self, settings: Settings) -> list[ViewSpec]:
        if not self._may_have(settings, "qa"):
            return []
        return [ViewSpec("worldreasonbench_static_dynamic", "Right outcomes against right processes.")]

    def draw_figure(self, name: str, inputs: ViewInputs) -> "Figure":
        from worldgauge.benchmarks.worldreasonbench.views import reasoning_figure

        return reasoning_figure(inputs.leaderboard)

    def people_table(self, ratings_table: Path) -> "Table":
        from worldgauge.benchmarks.worldreasonbench.views import people_table

        return people_table(ratings_table)

    def remarks(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        from worldgauge.benchmarks.worldreasonbench.records import remarks

        return remarks(judge, clip_id)

    def input_image(self, case: Case) -> str:
        return "" if case.pairs else case.image

    def _may_have(self, settings: Settings, protocol: str) -> bool:
        """What an imported file holds is known only once it has been read."""
        return protocol in own_settings(settings).protocols or bool(settings.imports_of(self.target))
