"""What the rules that ask a judge need to know: each judge's resources, and which benchmarks share one job.

A job for several benchmarks has their targets joined by `+` as its {targets} wildcard.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.io.outputs import read_json
from worldgauge.judge.credentials import lacks_cap
from worldgauge.settings import serve_command
from worldgauge.settings.judge import JUDGE_CHOICES, OPERATIONAL_KEYS, JudgeSettings, Role
from worldgauge.settings.root import Settings
from worldgauge.workflow.configured_benchmark import ConfiguredBenchmark
from worldgauge.workflow.paths import real_path
from worldgauge.workflow.requested import Requested


class JudgeJobs:
    def __init__(
        self,
        settings: Settings,
        benchmarks: Mapping[str, ConfiguredBenchmark],
        results: Path,
        requested: Requested,
        usual_gpus: int,
    ) -> None:
        self._settings, self._benchmarks, self._results = settings, benchmarks, results
        self._requested, self._usual_gpus = requested, usual_gpus
        self._judged = [each for each in benchmarks.values() if each.has_judge]

    def config(self, role: Role, target: str) -> JudgeSettings:
        if role == "second_judge" and not self._settings.second_judge:
            raise UserError("the config has no `second_judge`.")
        return self._settings.judged_by(role).judge_of(target)

    def signed(self, role: Role, target: str) -> dict[str, object]:
        """The settings that can change an answer. Without a judge, a run stops here, before its first job."""
        self._settings.require_judge(target)
        try:
            self._settings.check_judge(target)
        except ValueError as error:
            raise UserError(str(error)) from None
        return self.config(role, target).model_dump(exclude=set(OPERATIONAL_KEYS), exclude_none=True)

    def gpus(self, role: Role, target: str) -> int:
        """For a job that runs the judge, or starts its server."""
        config = self.config(role, target)
        if not config.serve:
            return self._usual_gpus if config.is_embedded else 0
        if config.serve_gpus is not None:
            return config.serve_gpus
        return serve_command.gpus_in(config.serve) or self._usual_gpus

    def server_cpus(self, role: Role, target: str) -> int:
        """On a cluster; 0 leaves it to the rule's threads. vLLM needs 2 cores and 1 a GPU, and a core may be 2 CPUs."""
        gpus = self.gpus(role, target) if self.config(role, target).serve else 0
        return 2 * (2 + gpus) if gpus else 0

    def mem_mb(self, role: Role, target: str) -> int:
        config = self.config(role, target)
        return config.serve_mem_mb if config.serve or config.is_embedded_chat else 3500

    # Jobs that go before a generator's own

    def counted_together(self, target: str) -> list[str]:
        """The {targets} of the job that counts the requests to paid judges without a cap, if the run has any."""
        if not self._requested.targets():
            return []
        roles: list[Role] = ["judge", "second_judge"] if self._settings.second_judge else ["judge"]
        asked = [each.target for each in self._judged if each.target == target or self._may_ask(each.target)]
        uncapped = [each for each in asked if any(lacks_cap(self.config(role, each)) for role in roles)]
        return ["+".join(uncapped)] if uncapped else []

    def asked_together(self, role: Role, target: str) -> list[str]:
        """The {targets} of the job that asks a served or batched judge for all generators, if this is one.

        Benchmarks with one server share the job, as far as the run is known to cover them.
        """
        config = self.config(role, target)
        if not self._requested.targets() or not (config.serve or config.batch):
            return []
        sharing = [
            each.target
            for each in self._judged
            if config.serve
            and self.config(role, each.target).serve == config.serve
            and self._requested.covers(each.target)
        ]
        return ["+".join(sharing if target in sharing else [target])]

    def _may_ask(self, target: str) -> bool:
        if not self._requested.targets():  # a job on a cluster, by which time the run has listed what it covers
            return any(path.match(f"{target}/*/judge") for path in self._settings.run_state().outputs)
        return self._requested.may_judge(target)

    # The audit

    @cached_property
    def auditable(self) -> list[str]:
        """The targets. An audit needs no videos, nor even a benchmark."""
        judged = [each for each in self._benchmarks.values() if each.benchmark.is_judged(self._settings)]
        with_cases = [each for each in judged if each.has_cases]
        targets = [each.target for each in self._judged or with_cases or judged[:1]]
        return [target for target in targets if self._settings.judge_of(target).provider] or targets

    @cached_property
    def audited(self) -> list[str]:
        """A run of one benchmark needs no other's judge. Nor does it drop what the audit's file says about them."""
        if "audit" in self._requested.subjects():
            self._require_judge_to_audit()
        asked = [target for target in self.auditable if self._may_ask(target)]
        if not asked or "audit" in self._requested.subjects():
            return self.auditable
        with suppress(OSError, ValueError, KeyError, TypeError):
            asked += read_json(real_path(self._results / "audit/audit.json"))["benchmarks"]
        return [target for target in self.auditable if target in asked]

    def _require_judge_to_audit(self) -> None:
        if any(self._settings.judge_of(target).provider for target in self.auditable):
            return
        for target, own in self._benchmarks.items():
            if own.benchmark.compares_judges(self._settings):
                raise UserError(
                    f"the audit tests the `judge` that scores your generators, and the config names none. Those under "
                    f"{target}.judges are measured against people instead, by the target `{target}`. To audit one of "
                    "them, copy its keys to a top-level `judge`."
                )
        raise UserError(f"the audit needs a judge, and the config names none. {JUDGE_CHOICES}")

    @property
    def counted_before_audit(self) -> list[str]:
        asked = [each.target for each in self._judged if self._may_ask(each.target)]
        return sorted({targets for target in asked for targets in self.counted_together(target)})

    @property
    def asked_before_audit(self) -> list[str]:
        """That job asks the audit's questions too, while its server is running."""
        covered = [each.target for each in self._judged if self._requested.covers(each.target)]
        return sorted({targets for target in covered for targets in self.asked_together("judge", target)})
