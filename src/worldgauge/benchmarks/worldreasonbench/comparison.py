"""`worldreasonbench.judges`: which videos those judges see, and what they are asked.

Their verdicts are kept by `judge_verdicts.py`, compared by `judge_figures.py`, and shown by `judges_table.py`.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.benchmarks.abilities import JudgeComparison
from worldgauge.benchmarks.judge_records import Assignment
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.views import ViewSpec
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, ReasonCase, read_cases
from worldgauge.benchmarks.worldreasonbench.judge import WorldReasonJudging, task_assignments
from worldgauge.benchmarks.worldreasonbench.pair_listing import add_pairs
from worldgauge.benchmarks.worldreasonbench.rating import VideoRater
from worldgauge.benchmarks.worldreasonbench.settings import own_settings
from worldgauge.errors import UserError
from worldgauge.io.records import write_record
from worldgauge.settings.compared_judges import ComparedJudge
from worldgauge.settings.layout import Layout
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge
    from worldgauge.leaderboard.table import Table


class WorldRewardComparison(JudgeComparison[ReasonCase]):
    owner = PAIRS_OWNER
    table_spec = ViewSpec("worldrewardbench", "How far each judge agrees with people, beside the paper's judges.")
    where_videos_are = (
        "The target `data` fetches the pairs' videos, and worldreasonbench.pair_root says where they are."
    )

    def judges(self, settings: Settings) -> Mapping[str, ComparedJudge]:
        return own_settings(settings).judges

    def listing(self, settings: Settings) -> Listing[ReasonCase]:
        own, listing = own_settings(settings), Listing[ReasonCase]()
        add_pairs(settings, read_cases(own, Listing()).values(), listing)
        if not listing.cases:
            raise UserError(f"worldreasonbench.ids chooses no task of {own.pairs}, so no judges can be compared.")
        return listing

    def assignments(self, settings: Settings, own: GeneratorClips[ReasonCase], judge: "Judge") -> Iterator[Assignment]:
        """The table has all of these, whatever `protocols` says of generators."""
        rater = VideoRater(judge, WorldReasonJudging().prompts(settings), None)
        for case in own.cases.values():
            yield from task_assignments(["pointwise", "pairwise", "swapped"], case, own.clips, rater)

    def write_stand_in_figures(self, settings: Settings, output: Path) -> None:
        from worldgauge.benchmarks.worldreasonbench.judge_figures import stand_in_figures

        write_record(output, stand_in_figures(case.category for case in self.listing(settings).cases.values()))

    def table(self, figures: Path, layout: Layout) -> "Table":
        from worldgauge.benchmarks.worldreasonbench.judges_table import judges_table

        return judges_table(figures, layout)
