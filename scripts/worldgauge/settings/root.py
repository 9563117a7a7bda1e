from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from worldgauge.layout import Layout
from worldgauge.settings.backbones import BackboneSettings
from worldgauge.settings.imports import Import
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.memobench import MemoBenchSettings, SplitFolders
from worldgauge.settings.names import GeneratorName
from worldgauge.settings.section import PathText, Section
from worldgauge.settings.videoscience import VideoScienceSettings
from worldgauge.settings.worldreasonbench import WorldReasonBenchSettings
from worldgauge.store import Store


class GeneratorFolders(Section):
    memobench: PathText | SplitFolders | None = None
    """A folder that holds `Synthetic/` and/or `Real/`, or `{synthetic: ..., real: ...}`."""
    videoscience: PathText | None = None
    """A folder of `vid_<id>_run_<k>`, `vid_<id>` or `<id>` videos, at any depth."""
    worldreasonbench: PathText | None = None
    """A folder of `<id>` videos, flat or in category folders."""


class MediaSettings(Section):
    timeout_seconds: PositiveFloat = 60.0
    """A clip fails if its decoder gives no frame for this long."""
    max_frames: PositiveInt = 10_000
    """Longer clips are refused."""
    max_pixels: PositiveInt = 4096 * 4096
    """Clips with larger frames are refused."""


class Settings(Section):
    results: PathText = "results"
    """Where results go. Relative paths, here and below, start at the working directory."""
    cache: PathText | None = None
    """The store of features and judge answers, which runs can share. Unset: `<results>/cache`."""
    strict: bool = False
    """Fail the run if any item is missing, broken or unscored."""
    clips_per_shard: PositiveInt = 16
    """About how many of a benchmark's cases one job handles, for all generators. Scores do not depend on it."""
    example: PathText | None = None
    """Render the built-in example's inputs into this folder first."""
    generators: dict[GeneratorName, GeneratorFolders] = {}
    """Each generator's name, and its folder of videos for any of the benchmarks."""
    imports: list[Import] = []
    """Official result files, scored like generators and marked as imported."""
    judge: JudgeSettings = Field(default_factory=JudgeSettings)
    memobench: MemoBenchSettings = Field(default_factory=MemoBenchSettings)
    videoscience: VideoScienceSettings = Field(default_factory=VideoScienceSettings)
    worldreasonbench: WorldReasonBenchSettings = Field(default_factory=WorldReasonBenchSettings)
    backbones: BackboneSettings = Field(default_factory=BackboneSettings)
    media: MediaSettings = Field(default_factory=MediaSettings)

    @model_validator(mode="after")
    def _distinct_folders(self) -> "Settings":
        if len({name.casefold() for name in self.generators}) < len(self.generators):
            raise ValueError("generators: two names differ only in case, and would share a folder on some disks")
        return self

    @model_validator(mode="after")
    def _workable_judges(self) -> "Settings":
        for target in filter(self.generators_of, GeneratorFolders.model_fields):
            if problem := self.judge_of(target).contradiction():
                raise ValueError(f"{f'{target}.' if getattr(self, target).judge else ''}judge: {problem}")
        if self.worldreasonbench.pairs and (problem := self.judge_of("worldreasonbench").contradiction()):
            raise ValueError(f"judge: {problem}")
        for target, key in {"videoscience": "checklist_model", "worldreasonbench": "rating_model"}.items():
            if getattr(getattr(self, target), key) and self.judge_of(target).provider == "embedded":
                raise ValueError(f"{target}.{key} needs a judge service; the embedded judge has one model")
        return self

    def judge_of(self, target: str) -> JudgeSettings:
        return self.judge.overridden(getattr(self, target).judge)

    def layout(self, target: str) -> Layout:
        return Layout(Path(self.results), target)

    def store(self) -> Store:
        return Store(Path(self.cache) if self.cache else Path(self.results) / "cache")

    def imports_of(self, target: str) -> list[Import]:
        return [entry for entry in self.imports if entry.benchmark == target]

    def generators_of(self, target: str) -> list[str]:
        """The generators that have videos for a benchmark."""
        return [name for name, folders in self.generators.items() if getattr(folders, target) is not None]
