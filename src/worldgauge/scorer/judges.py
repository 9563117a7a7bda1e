"""Asks the judges for a Scorer, whose whole life counts as one run: for the caps, and for a served judge."""

from collections.abc import Sequence
from pathlib import Path

from worldgauge.backbones.models import Models
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.judge.budget import Account
from worldgauge.judge.credentials import MOST_WITHOUT_CAP, lacks_cap
from worldgauge.judge.runner import JudgeResources
from worldgauge.judge.serve import JudgeServer, ServerFailed
from worldgauge.settings import serve_command
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings
from worldgauge.stages.judging import judge_generator
from worldgauge.stages.plan import Plan


class Judges:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._servers: dict[str, JudgeServer] = {}  # by command

    def ask(
        self, settings: Settings, benchmark: AnyBenchmark, clips: Path, models: Models, features: Sequence[Path]
    ) -> JudgeFolder:
        settings = _without_batches(settings, benchmark.target)
        config, answers = settings.judge_of(benchmark.target), JudgeFolder(clips.with_name("judge"))
        if lacks_cap(config):
            # The ledger goes by this folder, so what other judges are asked does not count here.
            settings = settings.model_copy(update={"results": str(self._folder / "without-cap")})
            _require_few_requests(settings, benchmark, clips, features)
        resources = JudgeResources(server=self._server_for(settings, config), models=models)
        judge_generator(settings, benchmark, clips, answers, features, resources)
        return answers

    def close(self) -> None:
        for server in self._servers.values():
            server.close()

    def _server_for(self, settings: Settings, config: JudgeSettings) -> JudgeServer | None:
        """It starts with the first request that needs it. One that has failed is replaced."""
        if not config.serve:
            return None
        if config.serve in self._servers:
            try:
                self._servers[config.serve].require_running()
            except ServerFailed:
                self._servers.pop(config.serve).close()
        if config.serve not in self._servers:
            gpus = config.serve_gpus
            if gpus is None:
                gpus = serve_command.gpus_in(config.serve) or int(settings.backbones.device.startswith("cuda"))
            log_file = self._folder / f"server-{digest(config.serve)[:8]}.log"
            self._servers[config.serve] = JudgeServer(config, gpus, log_file)
        return self._servers[config.serve]


def _without_batches(settings: Settings, target: str) -> Settings:
    """The caller is waiting, and a batch can take a day."""
    live = settings.judge_of(target).model_copy(update={"batch": False})
    return settings.model_copy(
        update={"judge": live, target: getattr(settings, target).model_copy(update={"judge": None})}
    )


def _require_few_requests(settings: Settings, benchmark: AnyBenchmark, clips: Path, features: Sequence[Path]) -> None:
    made = Account(settings.judge_of(benchmark.target), settings.run_state().spending_file("judge")).balance.requests
    plan = Plan(counts_missing=False)
    plan.add_benchmark(settings, benchmark, [read_generator_clips(clips, benchmark.case_type)], features)
    if plan.usage.requests and made + plan.usage.requests > MOST_WITHOUT_CAP:
        raise UserError(
            f"This Scorer has made {made} requests to a paid judge, and this video needs {plan.usage.requests} more. "
            f"Over {MOST_WITHOUT_CAP} need a cap, so none of these was made. To go ahead, add max_requests under "
            "`judge:` in the config, or max_cost with both prices."
        )
