"""What the rules that compare a benchmark's judges with people take from the config."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.shards import shard_signature
from worldgauge.benchmarks.views import TABLE_FORMS
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.judge.credentials import lacks_cap, lacks_key
from worldgauge.judge.model_identity import judge_weights
from worldgauge.plugins.loading import env_content, plugin_content
from worldgauge.settings.compared_judges import RewardSettings
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings
from worldgauge.workflow.judge_jobs import JudgeJobs
from worldgauge.workflow.paths import plain_name
from worldgauge.workflow.receipts import ORDER


class ComparisonJobs:
    """A judge is known here by its folder, which is the {judge} wildcard.

    `jobs_under` gives the `JudgeJobs` of other settings.
    """

    def __init__(
        self, settings: Settings, benchmark: AnyBenchmark, results: Path, jobs_under: Callable[[Settings], JudgeJobs]
    ) -> None:
        self._settings, self._benchmark, self._jobs_under = settings, benchmark, jobs_under
        self._comparison, self._target = required(benchmark.judge_comparison), benchmark.target
        self._given = {plain_name(name): each for name, each in self._comparison.judges(settings).items()}
        self.names = {plain_name(name): name for name in self._comparison.judges(settings)}
        self.rewards = [judge for judge, each in self._given.items() if isinstance(each, RewardSettings)]
        self.asked = [judge for judge in self._given if judge not in self.rewards]
        self.table = self._comparison.table_spec

        self.folder = results / self._target / self._comparison.owner / "judges"
        self.clips, self.check = self.folder / ".clips.json", self.folder / ".check.txt"
        self.figures, self.summary = self.folder / ".figures.json", self.folder / ".summary.txt"
        self.table_files = [results / f"tables/{self.table.name}.{suffix}" for suffix in TABLE_FORMS]
        # Left by the jobs that look for mistakes before any of the judges is asked.
        self.judges_checked = results / ORDER / "judges_checked" / self._target
        self.reward_checked = results / ORDER / f"reward_checked-{self._target}"
        self.checks = [self.judges_checked, *(self.reward_checked / judge for judge in self.rewards)]

    @property
    def has_judge_without_cap_or_key(self) -> bool:
        judges = [each for each in self._given.values() if isinstance(each, JudgeSettings)]
        return any(lacks_cap(each) or lacks_key(each) for each in judges)

    @property
    def has_any_video(self) -> bool:
        return any(slot.paths for slot in self.listing.slots)

    def weights(self, judge: str) -> dict[str, Source]:
        """Only an embedded judge has any."""
        return judge_weights(self._judged_by(judge), self._target)

    def weight_files(self, judge: str) -> list[Path]:
        return [self.folder / judge / f"weights/{name}.json" for name in self.weights(judge)]

    def resources(self, judge: str) -> dict[str, int]:
        """Those of the config's own judge, if it were this one."""
        jobs, target = self._jobs_under(self._judged_by(judge)), self._target
        is_local = bool(self.weights(judge) or jobs.config("judge", target).serve)
        return {
            "threads": 4 if is_local else 1,
            "mem_mb": jobs.mem_mb("judge", target),
            "gpu": jobs.gpus("judge", target),
            "cpus": jobs.server_cpus("judge", target),
        }

    # Params

    def clips_signature(self) -> str:
        listing = self.listing
        remarks = [*listing.notes, *(note.text for note in listing.deviations)]
        return digest([shard_signature(listing, listing.slots), remarks])[:16]

    def signed(self, judge: str) -> object:
        """All of a judge that can change its verdicts."""
        given = self._given[judge]
        if isinstance(given, RewardSettings):
            content = plugin_content(Path(given.reward))
            return [given.model_dump(), str(content), env_content(self._settings.plugin_env)]
        settings = self._judged_by(judge)
        prompts = required(self._benchmark.judging).prompts(settings)
        try:
            config = self._jobs_under(settings).signed("judge", self._target)
        except UserError as error:
            raise UserError(f"{self._target}.judges.{self.names[judge]}: {error}") from None
        return [config, settings.protocol_of(self._target), prompts.hashes]

    def prices(self) -> dict[str, object]:
        """These change a judge's cost, and none of its verdicts."""
        return {
            judge: {key: value for key, value in self._given[judge] if key.endswith("_price") or key == "batch"}
            for judge in self.asked
        }

    def _judged_by(self, judge: str) -> Settings:
        return self._comparison.judged_by(self._settings, self.names[judge])

    @cached_property
    def listing(self) -> Listing[Any]:
        return self._comparison.listing(self._settings)
