"""The `worldreasonbench` section of the config."""

from typing import Annotated, Literal, get_args

from pydantic import Field, PositiveInt

from worldgauge.benchmarks.worldreasonbench.repository import REPOSITORY
from worldgauge.settings.compared_judges import ComparedJudges
from worldgauge.settings.root import JudgedSection, Settings
from worldgauge.settings.section import CommaSeparated, OneOrMore, PathText

PromptField = Literal["video_prompt", "video_prompt_easy", "video_prompt_medium", "video_prompt_difficult"]
PROMPT_FIELDS: tuple[PromptField, ...] = get_args(PromptField)
PLAIN_FIELD: PromptField = "video_prompt"  # which the judge is told, whatever the generator was given
PUBLISHED_FIELD: PromptField = "video_prompt_difficult"  # behind every published row of an open model
PromptName = Literal[
    "answer_open",
    "answer_binary",
    "grade",
    "answer_system",
    "grade_system",
    "pointwise",
    "pairwise",
    "ask_open",
    "ask_binary",
    "grade_briefly",
    "rate_aspect",
    "prefer",
]
Protocol = Literal["qa", "pointwise", "pairwise"]


class WorldReasonBenchSettings(JudgedSection):
    qa: Annotated[list[PathText], OneOrMore] = []
    """The QA files, one per category, or a folder that holds them, such as the authors' repository."""
    accept_terms: bool = False
    """You accept its authors' terms (no redistribution, modification or commercial use). The `data` target needs it."""
    qa_mode: Literal["open_ended", "binary", "qa_pairs"] = "open_ended"
    """Which list of questions to ask."""
    protocols: Annotated[list[Protocol], CommaSeparated, Field(min_length=1)] = ["qa", "pointwise"]
    """What to judge. `pairwise` needs `pairs`."""
    controls: Annotated[list[Literal["black", "frozen"]], CommaSeparated] = []
    """[Trivial videos](choosing-a-judge.md#controls), each judged beside the generators as `control-<name>`."""
    images: PathText | None = None
    """The root of the input images, `<category>/<id>.png`. Unset: looked for around the QA or pairs file."""
    pairs: PathText | None = None
    """WorldRewardBench's pairs file."""
    pair_root: PathText | None = None
    """The root of the paths in the pairs file. Unset: that file's folder or one of the two above it."""
    judges: ComparedJudges = {}
    """Judges to [compare with people](choosing-a-judge.md) on those pairs, by name. Each has the keys of `judge`, of
    which it inherits none, or is a reward function."""
    limit: PositiveInt | None = None
    """Judge only the first cases, and the first pairs."""
    prompt_field: PromptField | None = None
    """The prompts that `inputs` lists; and if videos lie in folders named after prompt fields, the one to take.
    Unset: `video_prompt_difficult`, as for the published rows, or `video_prompt` where there is none of that."""
    delta_rg: bool | None = None
    """Δ_RG, for which the judge also answers on the videos in `video_prompt_easy/` and `video_prompt_difficult/`.
    Unset: for the generators that have both. `true`: `inputs` and `plan` count them too. `false`: never."""
    unreadable: Literal["unscored", "reference"] | None = None
    """`reference` grades an unreadable answer as "unclear" and counts an unreadable grading as wrong;
    `unscored` leaves both out. Unset: `reference` under the paper's protocol, else `unscored`."""
    answer_max_tokens: PositiveInt | None = None
    """The cap on a QA answer, thinking included, unless `judge.max_tokens` is set. Unset: 400 under the paper's
    protocol, else 8,192."""
    grade_max_tokens: PositiveInt | None = None
    """The same for a grading. Unset: 1,000 under the paper's protocol, else 8,192."""
    rating_model: str | None = None
    """Another model of the judge's service for the point-wise and pair-wise protocols."""
    prompts: dict[PromptName, PathText] = {}
    """Template files to use in place of the built-in ones, and system messages for the QA requests."""
    model_keys = ("rating_model",)
    repository = REPOSITORY
    paper_sends_video = True
    paper_fps = 4.0

    @property
    def judges_own_videos(self) -> bool:
        """Whether generators' own folders are judged. Otherwise only the videos of the pairs file are."""
        return bool(self.qa) and set(self.protocols) != {"pairwise"}

    def data_paths(self) -> list[str]:
        return [*self.qa, self.pairs] if self.pairs else self.qa


def own_settings(settings: Settings) -> WorldReasonBenchSettings:
    return settings.section("worldreasonbench", WorldReasonBenchSettings)
