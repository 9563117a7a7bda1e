"""What is kept of the judge's rating of one video."""

from typing import Any

from worldgauge.benchmarks.videoscience.data import Checklist
from worldgauge.benchmarks.videoscience.evidence import CvMetrics
from worldgauge.io.records import Record
from worldgauge.judge.query import RequestRecord


class Rubric(Record):
    """A readable reply."""

    rubric: dict[str, int | float] = {}  # by the dimension's key, from 1 to 4
    explanations: Any = None  # as the judge wrote them
    evidence: Any = None


class RubricRecord(Rubric):
    id: str  # of the experiment
    run: int
    path: str
    field: str
    cv_metrics: CvMetrics | None
    checklist: Checklist | None = None
    checklist_remark: str = ""  # this and the next complete "N video(s) are judged ..."
    checklist_deviation: str = ""
    error: str = ""
    reply: str = ""
    request: RequestRecord | None = None
