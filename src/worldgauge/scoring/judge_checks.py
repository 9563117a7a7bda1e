"""What a scorecard keeps of the checks on its judge."""

from worldgauge.io.records import Record

AUDIT_FORMAT = 1


class AuditResult(Record):
    """A share is None where no answer counts towards it."""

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
