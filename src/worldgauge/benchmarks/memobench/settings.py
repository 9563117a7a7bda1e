from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.benchmarks.memobench.repository import REPOSITORY
from worldgauge.settings.generators import ControlName
from worldgauge.settings.root import JudgedSection, Settings
from worldgauge.settings.section import CommaSeparated, PathText, Section

GroupName: Any = Literal[tuple(GROUPS)]


class SplitFolders(Section):
    synthetic: PathText | None = None
    """Folder of synthetic clips."""
    real: PathText | None = None
    """Folder of real clips."""


class MemoBenchSettings(JudgedSection):
    data: PathText | None = None
    """The benchmark's repository, or its `data/` folder, as downloaded."""
    revision: str | None = None
    """The commit of its Hugging Face data set that the `data` target fetches. Unset: the newest, at the first fetch."""
    metrics: Annotated[Annotated[list[GroupName], Field(min_length=1)] | None, CommaSeparated] = None
    """Metric groups to compute. Unset: all that the preset has."""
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
    prompts: dict[Literal["vqa", "yes_or_no", "visible"], PathText] = {}
    """Template files to use in place of the built-in ones."""
    repository = REPOSITORY
    paper_sends_video = True

    def data_paths(self) -> list[str]:
        return [self.data] if self.data else []


def own_settings(settings: Settings) -> MemoBenchSettings:
    return settings.section("memobench", MemoBenchSettings)
