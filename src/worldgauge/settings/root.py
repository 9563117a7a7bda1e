"""`Settings`, the typed config, and its smaller sections.

These are the settings that all benchmarks share. `benchmarks.config` adds each benchmark's own section to them, under
the name of its target, which is why the methods that take a `target` look it up with `getattr`.
"""

import os
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from worldgauge.errors import UserError
from worldgauge.io.store import Store
from worldgauge.run_state import RunState
from worldgauge.settings import serve_command
from worldgauge.settings.generators import GeneratorName, GeneratorSettings
from worldgauge.settings.judge import JUDGE_CHOICES, OWN_URLS, JudgeSettings, Role
from worldgauge.settings.layout import Baselines, FigureSettings, Layout, RowStyle, TableSettings
from worldgauge.settings.repository import Repository
from worldgauge.settings.section import CommaSeparated, OneOrMore, PathText, Section

WeightName = Literal[
    "raft", "lpips", "lpips_vgg", "dinov2", "clip_l14", "clip_b32", "clip_rn50", "aesthetic", "clipiqa", "image_reward",
    "bert_tokenizer", "depth_anything", "sam3", "mapanything", "grounding_dino", "clip4clip", "smolvlm",
]  # fmt: skip
HUB_ID = re.compile(r"(\w[\w.-]*/[\w.-]+)(?:@(\S+))?")  # with any revision
Protocol = Literal["paper", "builtin"]
GivenIds = list[str | int] | str | None
OwnSection = TypeVar("OwnSection", bound=Section)


class BackboneSettings(Section):
    preset: Literal["official", "portable"] = "official"
    """`official` uses the papers' models. `portable` needs no GPU and no gated download."""
    weights: dict[WeightName, PathText] = {}
    """Per backbone: a local file or folder, or a hub id (`owner/name`, optionally `@revision`)."""
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        # Not a docstring, since the message for a wrong device quotes it.
        description="`auto` (a CUDA GPU if there is one, else the CPU), `cpu`, `cuda`, `cuda:N` or `mps`.",
    )
    batch_size: PositiveInt | None = None
    """Frames per forward pass, halved after running out of memory. Unset: 16 on a GPU, less on a CPU. Also
    [an embedded judge's requests per batch](judges.md#the-embedded-judge)."""
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    """Half precision is faster on a GPU, and is listed as a deviation."""
    clip_activation: Literal["gelu", "quick_gelu"] = "gelu"
    """For CLIP L/14 and B/32. `gelu` is what a fresh install of MemoBench runs; they were trained with `quick_gelu`."""


class DownloadSettings(Section):
    github_files: str = "https://raw.githubusercontent.com"
    """Where the `data` target gets a repository's files. For Hugging Face, set `HF_ENDPOINT`."""


class Import(Section):
    benchmark: str
    """Whose results these are."""
    path: PathText
    """A result file, or a folder of them."""
    generator: GeneratorName | None = None
    """The name to list them under. If that generator is also computed, they fill in the metrics that it lacks.
    Unset: `model`, or each model of a leaderboard, or the file's name."""
    model: str | None = None
    """The one to take from a file that holds several."""
    metrics: Annotated[list[str], CommaSeparated] = []
    """Take only these metric ids or groups. Empty: all."""


def _ids_as_text(given: object) -> object:
    """YAML reads an id such as 3 as a number."""
    if given is None or (isinstance(given, str) and given):
        return given
    ids = list(given) if isinstance(given, list | tuple) else [given]
    if not ids:
        raise ValueError("the list is empty, so nothing would be scored; remove the key to score every case")
    if not all(isinstance(name, str | int) and not isinstance(name, bool) and str(name).strip() for name in ids):
        raise ValueError("expected a file, or a list of ids; put quotes around any id that is not a whole number")
    return [str(name).strip() for name in ids]


class BenchmarkSection(Section):
    """What the section of every benchmark has."""

    ids: Annotated[list[str] | PathText | None, BeforeValidator(_ids_as_text, json_schema_input_type=GivenIds)] = None
    """Score only [these cases](scoring.md#choosing-cases): a list of ids, or a file with one id a line."""


class JudgedSection(BenchmarkSection):
    """The section of a benchmark that asks a judge."""

    protocol: Protocol | None = None
    """[What the judge is asked](protocols.md): `paper` is what the authors' scripts ask, and `builtin` is worldgauge's
    own wording. Unset: `paper` where the data lies with those scripts."""
    judge: JudgeSettings | None = None
    """Keys of `judge` that differ for this benchmark."""
    model_keys: ClassVar[tuple[str, ...]] = ()  # those that name another model of the judge's service
    repository: ClassVar[Repository | None] = None  # its authors'
    paper_sends_video: ClassVar[bool] = False  # and not frames
    paper_fps: ClassVar[float | None] = None  # at which the judge's server samples that video
    advice_without_judge: ClassVar[str] = ""  # how the benchmark can run with none, if it can

    def data_paths(self) -> list[str]:
        """The tables or folders that the config names, around which the authors' scripts are looked for."""
        return []

    def scripts_root(self) -> Path | None:
        """Of the user's copy of the authors' scripts, if there is one."""
        if self.repository is None:
            return None
        copies = [self.repository.copy_around(Path(path)) for path in self.data_paths()]
        return next((root for root in copies if root), None)

    def place_for_scripts(self) -> Path | None:
        """The root under which the `data` target fetches those that are missing. None if it needs none."""
        if self.repository is None or self.protocol == "builtin" or not self.data_paths():
            return None
        return self.scripts_root() or self.repository.place_for_scripts(Path(self.data_paths()[0]))


class MediaSettings(Section):
    timeout_seconds: PositiveFloat = 60.0
    """A clip whose decoder gives no frame for this long is unscored, and the next run tries it again."""
    max_frames: PositiveInt = 10_000
    """Longer clips are refused."""
    max_pixels: PositiveInt = 4096 * 4096
    """Clips with larger frames are refused."""


class ReportSettings(Section):
    previews: bool = True
    """Make a small copy of every clip, for the report to play. Without them it shows all else."""
    preview_side: int = Field(384, ge=32)
    """Their long side is at most this, in pixels."""
    preview_frames: int = Field(240, ge=2)
    """A longer clip is thinned out evenly to this many frames."""


class TrackerSettings(Section):
    tensorboard: PathText | None = None
    """A folder of TensorBoard's logs, which gets [the scores by step](training.md#trackers). It may be the training
    job's."""
    wandb: str | None = Field(
        None,
        pattern=r"^([\w.-]+/)?[^/\\#?%:]{1,128}$",
        # Not a docstring, since the message for a wrong name quotes it.
        description="`project` or `entity/project`, to send the scores to Weights & Biases.",
    )

    @field_validator("tensorboard")
    @classmethod
    def _local_folder(cls, folder: str | None) -> str | None:
        if folder and "://" in folder:
            raise ValueError("expected a folder on this machine, not an address")
        return folder

    @property
    def named(self) -> list[str]:
        return [name for name, value in self if value]


class SpotCheckSettings(Section):
    videos: PositiveInt = 50
    """How many of each generator's videos [you check](choosing-a-judge.md#spot-checks). A larger sample contains a
    smaller one."""
    seed: NonNegativeInt = 0
    """Picks another sample."""


class Settings(Section):
    results: PathText = "results"
    """Where results go. Relative paths, here and below, start at the working directory."""
    cache: PathText | None = None
    """The store of features and judge answers, which runs can share. Unset: `<results>/cache`."""
    strict: bool = False
    """Fail the run if any item is missing, broken or unscored."""
    clips_per_shard: PositiveInt = 64
    """About how many of a benchmark's cases one job handles, for all generators. Scores do not depend on it."""
    example: PathText | None = None
    """Render the built-in example's inputs into this folder first."""
    generators: dict[GeneratorName, GeneratorSettings] = {}
    """Each generator's name, and its folder of videos for any of the benchmarks. A folder may hold `{seed}` and
    `{step}`."""
    sample: PositiveInt | None = None
    """Score only this many cases of each benchmark, spread over its categories. A larger sample contains a smaller
    one."""
    sample_seed: NonNegativeInt = 0
    """Picks another sample."""
    baselines: Baselines | None = None
    """`published` adds the papers' own rows to the tables and the report."""
    imports: list[Import] = []
    """Official result files, scored like generators and marked as imported."""
    plugins: Annotated[list[PathText], OneOrMore] = []
    """Python files with [metrics of your own](extending.md), which are computed on every benchmark's clips."""
    plugin_env: PathText | None = None
    """With `--sdm conda`: the env file that the plugins run in. Unset: `envs/vision.yaml`."""
    tables: TableSettings = Field(default_factory=TableSettings)
    figures: FigureSettings = Field(default_factory=FigureSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    trackers: TrackerSettings = Field(default_factory=TrackerSettings)
    judge: JudgeSettings = Field(default_factory=JudgeSettings)
    second_judge: JudgeSettings | None = None
    """[Another judge](choosing-a-judge.md#a-second-judge) to compare with, with the keys of `judge`. It inherits none
    of them."""
    audit: bool = True
    """[Audit the judge](choosing-a-judge.md#the-audit) with every run that asks it. One that fails ranks nobody."""
    spot_check: SpotCheckSettings = Field(default_factory=SpotCheckSettings)
    backbones: BackboneSettings = Field(default_factory=BackboneSettings)
    media: MediaSettings = Field(default_factory=MediaSettings)
    download: DownloadSettings = Field(default_factory=DownloadSettings)

    @model_validator(mode="after")
    def _distinct_folders(self) -> "Settings":
        if len({name.casefold() for name in self.generators}) < len(self.generators):
            raise ValueError("generators: two names differ only in case, and would share a folder on some disks")
        return self

    @model_validator(mode="after")
    def _workable_second_judge(self) -> "Settings":
        if self.second_judge and not self.second_judge.provider:
            raise ValueError("second_judge: it needs a provider")
        problem = self.second_judge and self.second_judge.contradiction()
        if problem:
            raise ValueError(f"second_judge: {problem}")
        return self

    def judged_by(self, role: Role) -> "Settings":
        """For the second judge: these settings, with it as the one judge of every benchmark."""
        return self if role == "judge" else self.with_only_judge(self.second_judge)

    def with_only_judge(self, judge: JudgeSettings | None) -> "Settings":
        """These settings, with that judge for every benchmark. It inherits nothing of the config's own."""
        unset = ["judge", "protocol"] if judge and judge.is_smolvlm else ["judge"]
        sections = {
            target: section.model_copy(update=dict.fromkeys([*unset, *section.model_keys]))
            for target, section in self
            if isinstance(section, JudgedSection)
        }
        return self.model_copy(update={"judge": judge, **sections})

    def section(self, target: str, kind: type[OwnSection]) -> OwnSection:
        section = getattr(self, target)
        assert isinstance(section, kind)
        return section

    def judge_override(self, target: str) -> JudgeSettings | None:
        section = getattr(self, target)
        return section.judge if isinstance(section, JudgedSection) else None

    def judge_of(self, target: str) -> JudgeSettings:
        """`judge` with the benchmark's overrides, and sending video where the paper does and the server may take it.

        An embedded chat model is sent video unless the paper's protocol sends frames.
        """
        judge = self.judge.overridden(self.judge_override(target))
        if judge.is_embedded_chat and judge.media is None:
            wants_frames = self.protocol_of(target) == "paper" and not getattr(self, target).paper_sends_video
            return judge if wants_frames else judge.model_copy(update={"media": "video"})
        could_take_video = judge.provider == "openai" and judge.url != OWN_URLS["openai"] and judge.media is None
        if could_take_video and self.protocol_of(target) == "paper" and getattr(self, target).paper_sends_video:
            return judge.model_copy(update={"media": "video"})
        return judge

    def protocol_of(self, target: str) -> Protocol:
        section = getattr(self, target)
        if not isinstance(section, JudgedSection):
            return "builtin"
        if section.protocol:
            return section.protocol
        return "paper" if section.scripts_root() and not self.judge.overridden(section.judge).is_smolvlm else "builtin"

    def check_judge(self, target: str) -> None:
        """Part of validation: raises ValueError if the keys of the benchmark's judge contradict each other."""
        problem = self.judge_of(target).contradiction()
        if problem:
            key = f"{target}.judge" if self.judge_override(target) else "judge"
            raise ValueError(f"{key}: {problem}")

    def require_judge(self, target: str) -> None:
        """Raises UserError unless a usable judge is named. Only a run that is about to ask one calls this."""
        judge, section = self.judge_of(target), getattr(self, target)
        if judge.provider is None:
            advice = section.advice_without_judge if isinstance(section, JudgedSection) else ""
            raise UserError(f"{target} needs a judge, and the config names none. {JUDGE_CHOICES}\n{advice}".strip())
        source = os.path.expanduser(judge.model or "")
        if judge.is_embedded and source and not (os.path.exists(source) or HUB_ID.fullmatch(source)):
            raise UserError(
                f"The embedded judge's model, {judge.model}, is neither a folder nor a hub id (owner/name)."
            )
        fps = judge.fps or (section.paper_fps if isinstance(section, JudgedSection) else None)
        if judge.serve and judge.sends_video and fps and serve_command.vllm_rate(judge.serve, fps) == "other":
            raise UserError(
                f"{target} is judged at {fps:g} frames a second, but judge.serve starts vLLM with another rate. Give "
                f"""it --media-io-kwargs '{{"video": {{"fps": {fps:g}}}}}', or set judge.fps to the command's rate."""
            )

    def folder_of(self, generator: str, target: str) -> Any:
        """Of the benchmark's `folder_type`, or None if the generator has no videos for it."""
        return getattr(self.generators[generator], target)

    def generators_of(self, target: str) -> list[str]:
        """The generators that have videos for a benchmark."""
        return [name for name in self.generators if self.folder_of(name, target) is not None]

    def model_of(self, generator: str) -> str:
        own = self.generators.get(generator)
        return own.model if own and own.model else generator

    def layout(self) -> Layout:
        """What any generator of a model says about its row holds for that model."""
        styles: dict[str, dict[str, Any]] = {}
        for name, generator in self.generators.items():
            given = generator.model_dump(include=set(RowStyle.model_fields), exclude_defaults=True)
            styles.setdefault(self.model_of(name), {}).update(given)
        rows = {model: RowStyle(**style) for model, style in styles.items() if style}
        figures = self.figures.with_models(map(self.model_of, self.generators))
        return Layout(rows=rows, baselines=self.baselines, tables=self.tables, figures=figures)

    def imports_of(self, target: str) -> list[Import]:
        return [entry for entry in self.imports if entry.benchmark == target]

    def on_device(self, device: str) -> "Settings":
        return self.model_copy(update={"backbones": self.backbones.model_copy(update={"device": device})})

    def store(self) -> Store:
        return Store(Path(self.cache) if self.cache else Path(self.results) / "cache")

    def run_state(self) -> RunState:
        return RunState.of(Path(self.results), self.store().root)
