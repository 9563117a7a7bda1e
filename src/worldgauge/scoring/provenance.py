"""What a scorecard records about how its numbers were made and checked.

That is the inputs, the judge and the weights, the judge's audit, and the corrections from a spot check.
"""

import platform
import re
from typing import Any

from pydantic import ConfigDict

from worldgauge.backbones.fetch import Weights
from worldgauge.io.records import Record
from worldgauge.release import __version__
from worldgauge.scoring.metrics import PluginMetric
from worldgauge.versions.computation import MadeWith
from worldgauge.versions.packages import package_versions

AUDIT_FORMAT = 1
RECORDED_MODULES = ("snakemake", "torch", "transformers", "cv2", "imageio_ffmpeg", "numpy")
# By feature: each version of code and packages that made one of its entries.
FeatureVersions = dict[str, list[MadeWith]]
SettingValue = bool | int | float | str
SNAPSHOT = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8}|\d\d-\d\d(\d\d)?|\d{3,4})$")


class JudgeIdentity(Record):
    """Which judge was asked. Its extra fields are the judge's other settings that can change an answer."""

    model_config = ConfigDict(extra="allow")

    provider: str
    model: str  # that was asked
    answered_by: list[str] = []  # the models that the replies name

    @property
    def models(self) -> set[str]:
        """The models that answered, or else the one that was asked."""
        return {plain_model_name(name) for name in self.answered_by or [self.model]}

    @property
    def is_smolvlm(self) -> bool:
        """Every other embedded model has the digest of its `weights` recorded."""
        is_stepwise = self.provider == "embedded" and "weights" not in (self.model_extra or {})
        return is_stepwise or any("smolvlm" in name for name in self.models)


class Provenance(Record):
    model_config = ConfigDict(extra="allow")  # an imported scorecard may know more

    versions: dict[str, str] = {}
    inputs: dict[str, str] = {}  # the digest of each table
    videos: dict[str, str] = {}  # by clip id: the start of each usable clip's digest
    judge: JudgeIdentity | None = None
    protocol: str = ""  # `paper` or `builtin`, if a judge was asked
    prompts: dict[str, str] = {}
    prompt_field: str = ""  # of the benchmark's prompts, the ones that the videos were made from
    own_cases: str = ""  # the digest of the user's own cases, if they stand in place of the benchmark's
    settings: dict[str, SettingValue] = {}  # of the benchmark's section: those that the methods text states
    preset: str = ""
    device: str = ""
    precision: str = ""
    clip_activation: str = ""
    weights: dict[str, Weights] = {}
    features: FeatureVersions = {}
    plugins: list[PluginMetric] = []

    def completed_by(self, other: "Provenance") -> "Provenance":
        """Takes from `other` only what is not known here."""
        return Provenance(**(other._known() | self._known()))

    def with_versions(self) -> "Provenance":
        """Adds this job's package versions. Where another version made the features, that one is recorded."""
        versions = installed_versions()
        for made_with in self.features.values():
            for each in made_with:
                versions |= each.packages
        return Provenance(**(self._known() | {"versions": versions}))

    def _known(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in self.model_fields_set}


class AuditResult(Record):
    """How a judge did on questions with known answers. A share is None where no answer counts towards it."""

    passed: bool
    failures: list[str]
    questions: int
    answered: int
    right: int
    accuracy: float | None
    chance: float
    p_by_guessing: float
    by_kind: dict[str, float | None]
    yes_share: float | None
    first_video_share: float | None
    repeatability: float | None
    takes_two_videos: bool
    answered_by: list[str] = []  # the models that its replies name

    @property
    def in_words(self) -> str:
        if self.passed:
            return f"The judge passed its audit, with {self.right} of {self.answered} known answers right."
        return f"The judge failed its audit: {'; '.join(self.failures)}."


class Audit(Record):
    """audit.json"""

    format: int
    passed: bool  # for every benchmark
    benchmarks: dict[str, AuditResult]  # by target


class CorrectedScore(Record):
    """What people would give, estimated from the judge and a spot check. On the raw scale."""

    value: float
    low: float
    high: float
    checked: int  # videos

    def in_words(self, digits: int) -> str:
        interval = f"{self.low:.{digits}f} to {self.high:.{digits}f}"
        return f"{self.value:.{digits}f} (95% interval {interval}) as corrected by {self.checked} checked videos"


Corrections = dict[str, dict[str, CorrectedScore]]  # by generator and metric id


def plain_model_name(name: str) -> str:
    """Without the maker's name before it and a snapshot's date after it, which do not make it another model."""
    return SNAPSHOT.sub("", without_maker(name))


def without_maker(name: str) -> str:
    return name.rstrip("/").rpartition("/")[2].casefold()


def installed_versions() -> dict[str, str]:
    return {"worldgauge": __version__, "python": platform.python_version(), **package_versions(RECORDED_MODULES)}


def audit_of_judge(judge: JudgeIdentity, audit: AuditResult) -> AuditResult:
    """The audit as it holds for a generator's verdicts: a pass says nothing about another model."""
    audited = set(map(plain_model_name, audit.answered_by))
    rated_by = getattr(judge, "rated_by", [])
    others = sorted({name for name in [*judge.answered_by, *rated_by] if plain_model_name(name) not in audited})
    if not (audit.passed and audited and others):
        return audit
    failure = (
        f"{', '.join(audit.answered_by)} took it, but {', '.join(others)} gave these verdicts; "
        "set a new judge.server_name to have all asked afresh"
    )
    return audit.model_copy(update={"passed": False, "failures": [failure]})
