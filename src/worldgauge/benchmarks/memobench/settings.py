"""MemoBench's section of the config, and the groups, extractors and weights that it selects."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from worldgauge.backbones.weights import Source, source_of
from worldgauge.benchmarks.memobench.group import Extractor, Group, Options
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.benchmarks.memobench.sources import REPOSITORY
from worldgauge.errors import UserError
from worldgauge.judge.model_identity import smolvlm_source
from worldgauge.judge.prompts import Prompts
from worldgauge.settings.generators import ControlName
from worldgauge.settings.root import JudgedSection, Settings
from worldgauge.settings.section import CommaSeparated, PathText, Section

PROMPTS = Path(__file__).parent / "prompts"
GroupName: Any = Literal[tuple(GROUPS)]
PromptName = Literal["vqa", "yes_or_no", "visible", "memory", "memory_reply", "same_subject", "state_moved_on"]


class SplitFolders(Section):
    synthetic: PathText | None = None
    """Folder of synthetic clips."""
    real: PathText | None = None
    """Folder of real clips."""


class MemoBenchSettings(JudgedSection):
    data: PathText | None = None
    """The benchmark's repository, or its `data/` folder, as downloaded."""
    clips: PathText | None = None
    """A table of [your own scenes](own-scenes.md), which are scored in place of the benchmark's clips."""
    questions: PathText | None = None
    """The table of their VQA questions. Unset: `scenes_questions.csv` beside a `scenes.csv`."""
    revision: str | None = None
    """The commit of its Hugging Face data set that the `data` target fetches. Unset: the newest, at the first fetch."""
    metrics: Annotated[Annotated[list[GroupName], Field(min_length=1)] | None, CommaSeparated] = None
    """Metric groups to compute. Unset: all that the preset has, but for
    [`judged_memory`](metrics.md#the-memory-score)."""
    controls: Annotated[list[ControlName], CommaSeparated] = []
    """Trivial videos made from the ground truth, each scored as the generator `control-<name>`."""
    mode: Literal["both", "synthetic", "real"] = "both"
    """The splits to score. It also names the per-clip file, `eval_<mode>.csv`."""
    limit: PositiveInt | None = None
    """Score only the first clips of the phase tables."""
    max_side: int = Field(640, ge=32)
    """Generated frames are shrunk until their long side is at most this."""
    sample_step: PositiveInt = 4
    """Motion and quality use every n-th frame."""
    field_of_view: float = Field(70.0, gt=5, lt=175)
    """Horizontal degrees that the portable camera estimator assumes for clips without intrinsics."""
    real_prompts: PathText | None = None
    """A table of `video_id` and `prompt`, such as `real_metadata.csv`. Without it, real clips get no ImageReward."""
    ors_frames: PositiveInt = 4
    """Frames of the reappearance that the portable ORS looks at."""
    prompts: dict[PromptName, PathText] = {}
    """Template files to use in place of the built-in ones."""
    repository = REPOSITORY
    advice_without_judge = "Or list memobench.metrics without `vqa` and `judged_memory`, the groups that need one."
    paper_sends_video = True

    def data_paths(self) -> list[str]:
        return [self.data] if self.data else []


def own_settings(settings: Settings) -> MemoBenchSettings:
    return settings.section("memobench", MemoBenchSettings)


def require_drafting(settings: Settings) -> None:
    """Raises UserError unless the config has what the target `questions` needs."""
    if not own_settings(settings).clips:
        raise UserError("`questions` is for your own scenes, so memobench.clips must name a table of them.")
    judge = settings.judge_of("memobench")
    if not judge.provider or judge.is_smolvlm:
        raise UserError(
            "`questions` needs a `judge` that can write questions, and SmolVLM cannot. "
            "Name one, or write the table of questions yourself."
        )
    settings.require_judge("memobench")
    try:
        settings.check_judge("memobench")
    except ValueError as error:
        raise UserError(str(error)) from None


def groups_in(preset: str) -> list[str]:
    return [name for name, group in GROUPS.items() if preset in group.presets]


def default_groups(preset: str) -> list[str]:
    return [name for name in groups_in(preset) if GROUPS[name].is_default]


@dataclass(frozen=True)
class Selection:
    """What a config computes. `memobench.metrics` picks the groups; the preset and the device pick their extractors."""

    settings: Settings

    @cached_property
    def groups(self) -> dict[str, Group]:
        preset = self.settings.backbones.preset
        available = groups_in(preset)
        asked = own_settings(self.settings).metrics or default_groups(preset)
        lacking = [name for name in asked if name not in available]
        if lacking:
            raise UserError(
                f"memobench.metrics asks for {', '.join(lacking)}, which the {preset} preset does not have. "
                "Drop them, or set backbones.preset: official."
            )
        return {name: GROUPS[name] for name in available if name in asked}

    @cached_property
    def options(self) -> Options:
        own = own_settings(self.settings)
        return Options(
            max_side=own.max_side,
            sample_step=own.sample_step,
            field_of_view=own.field_of_view,
            ors_frames=own.ors_frames,
            has_real_prompts=bool(own.real_prompts),
            visibility_prompt=Prompts(PROMPTS, own.prompts).text("visible", subject="<subject>"),
        )

    @cached_property
    def extractors(self) -> list[Extractor]:
        """Each once, though groups can share one."""
        return list(dict.fromkeys(extractor for name in self.groups for extractor in self.extractors_of(name)))

    def extractors_of(self, group: str) -> list[Extractor]:
        extractors = GROUPS[group].presets.get(self.settings.backbones.preset, [])
        if self.settings.backbones.device in ("auto", "cpu"):  # a job for which a GPU is booked says `cuda`
            return list(extractors)
        return [extractor.on_gpu or extractor for extractor in extractors]

    def extractors_on(self, backbone: str) -> list[Extractor]:
        return [extractor for extractor in self.extractors if extractor.backbone == backbone]

    def backbones_of(self, group: str) -> list[str]:
        return list(dict.fromkeys(extractor.backbone for extractor in self.extractors_of(group)))

    def weights_on(self, backbone: str) -> list[str]:
        return sorted({name for extractor in self.extractors_on(backbone) for name in extractor.weights})

    @cached_property
    def weights(self) -> dict[str, Source]:
        needed_by: dict[str, list[str]] = {}
        for group in self.groups:
            for extractor in self.extractors_of(group):
                for name in extractor.weights:
                    needed_by.setdefault(name, []).append(group)
        return {name: replace(self._source(name), needed_by=", ".join(groups)) for name, groups in needed_by.items()}

    def _source(self, name: str) -> Source:
        if name == "smolvlm":
            return smolvlm_source(self.settings, self.settings.judge_of("memobench"))
        return source_of(name, self.settings.backbones)
