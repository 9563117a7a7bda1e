"""The `videoscience` section of the config."""

from typing import Annotated, Literal

from pydantic import PositiveFloat, PositiveInt

from worldgauge.benchmarks.videoscience.sources import REPOSITORY
from worldgauge.settings.root import JudgedSection, Settings
from worldgauge.settings.section import CommaSeparated, PathText

EvidenceModule = Literal["grounding_dino", "bytetrack", "raft", "clip4clip", "lpips"]


class VideoScienceSettings(JudgedSection):
    experiments: PathText | None = None
    """The benchmark's `data.csv` or `data_filtered.jsonl`."""
    human_ratings: PathText | None = None
    """The benchmark's `annotations.json`. It needs no videos."""
    reference_videos: PathText | None = None
    """A folder of `vid_<id>_ref` videos, shown to the judge beside each generated one."""
    controls: Annotated[list[Literal["black"]], CommaSeparated] = []
    """[Trivial videos](choosing-a-judge.md#controls), each judged beside the generators as `control-<name>`."""
    ready_only: bool = False
    """Keep only rows whose `finalized?` is Done."""
    authors: Annotated[list[str], CommaSeparated] = []
    """Keep only these authors' rows."""
    max_runs: PositiveInt | None = None
    """Judge only the first rows that pass the filters. (The name is the reference's; it counts rows.)"""
    runs: list[PositiveInt] = []
    """Judge only these runs of each prompt, such as `[1]` to match WorldFoundry. Empty: all that exist,
    and a prompt is incomplete if it lacks one that most have."""
    max_frames: PositiveInt | None = None
    """Frames per video. Unset: `judge.max_frames`."""
    fps: PositiveFloat | None = None
    """Take frames at this rate instead of evenly. Unset: `judge.fps`."""
    max_images: PositiveInt | None = None
    """Send only the first frames. Unset: all, but 20 under the paper's protocol, which so never shows a clip's end."""
    checklists: PathText | None = None
    """A folder of `checklist_<id>.json` files."""
    generate_checklists: bool = False
    """Have the judge write each checklist that is not supplied."""
    checklist_model: str | None = None
    """Another model of the judge's service for writing checklists. Unset: the judge's own, but
    `gemini-flash-latest` for `gemini` under the paper's protocol."""
    evidence: Annotated[bool | list[EvidenceModule], CommaSeparated] = False
    """Vision modules whose numbers the judge gets as hints: `true` for all, or a list."""
    prompts: dict[Literal["rubric", "checklist", "rate_dimension", "checklist_item"], PathText] = {}
    """Template files to use in place of the built-in ones."""
    model_keys = ("checklist_model",)
    repository = REPOSITORY

    def data_paths(self) -> list[str]:
        return [self.experiments] if self.experiments else []


def own_settings(settings: Settings) -> VideoScienceSettings:
    return settings.section("videoscience", VideoScienceSettings)
