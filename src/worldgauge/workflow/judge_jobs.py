"""Input functions for the jobs that ask a judge: which go together, what they need, and what checks the judge."""

import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.errors import UserError
from worldgauge.io.hashing import stat_signature
from worldgauge.io.outputs import read_json
from worldgauge.judge.credentials import lacks_cap
from worldgauge.settings import serve_command
from worldgauge.settings.judge import OPERATIONAL_KEYS, JudgeSettings, Role
from worldgauge.settings.root import Settings
from worldgauge.stages.spot_check import has_answers, sheet_files
from worldgauge.workflow.configured import BenchmarkFiles
from worldgauge.workflow.paths import Wildcards, real_path
from worldgauge.workflow.receipts import ORDER

WHOLE_RUN = {"all", "tables", "report", "bundle", "second_judge"}
NO_VERDICTS = {"audit", "plan", "check", "inputs", "data", "weights"}  # targets that have no clip judged
# Gives the run's targets. For a job on a cluster there are none, and it needs no order of jobs.
Requested = Callable[[], Collection[str]]


class Judging:
    def __init__(
        self,
        settings: Settings,
        benchmarks: Mapping[str, BenchmarkFiles],
        results: Path,
        requested: Requested,
        usual_gpus: int,
    ) -> None:
        """`requested` can be called only from input functions, since the targets are known after the parsing."""
        self._settings, self._benchmarks, self._results = settings, benchmarks, results
        self._requested, self._usual_gpus = requested, usual_gpus
        self._judged = [each for each in benchmarks.values() if each.has_judge]
        self.audit_file = f"{results}/audit/audit.json"

    def config(self, role: Role, target: str) -> JudgeSettings:
        if role == "second_judge" and not self._settings.second_judge:
            sys.exit("worldgauge: the config has no `second_judge`.")
        return self._settings.judged_by(role).judge_of(target)

    def signed(self, role: Role, target: str) -> dict[str, object]:
        """The settings that can change an answer."""
        return self.config(role, target).model_dump(exclude=set(OPERATIONAL_KEYS), exclude_none=True)

    def is_embedded(self, role: Role, target: str) -> bool:
        return self.config(role, target).provider == "embedded"

    def gpus(self, role: Role, target: str) -> int:
        """For a job that runs the judge, or starts its server."""
        config = self.config(role, target)
        if not config.serve:
            return self._usual_gpus if config.provider == "embedded" else 0
        if config.serve_gpus is not None:
            return config.serve_gpus
        return serve_command.gpus_in(config.serve) or self._usual_gpus

    def server_cpus(self, role: Role, target: str) -> int:
        """On a cluster; 0 leaves it to the rule's threads. vLLM needs 2 cores and 1 a GPU, and a core may be 2 CPUs."""
        gpus = self.gpus(role, target) if self.config(role, target).serve else 0
        return 2 * (2 + gpus) if gpus else 0

    def mem_mb(self, role: Role, target: str) -> int:
        config = self.config(role, target)
        return config.serve_mem_mb if config.serve else 3500

    # Before and after a judge is asked

    def before_asking(self, role: Role, target: str) -> list[str]:
        """The marks of the jobs that go first. Without a judge, the run stops here, while its jobs are being listed."""
        self._require_judge(target)
        return [*self.caps_checked(target), *self.asked_together(role, target)]

    def _require_judge(self, target: str) -> None:
        try:
            self._settings.require_judge(target)
            self._settings.check_judge(target)
        except (UserError, ValueError) as error:
            sys.exit(f"worldgauge: {error}")

    def caps_checked(self, target: str) -> list[str]:
        """The mark of the job that counts the requests to paid judges without a cap, if the run has any."""
        if not self._requested():
            return []
        roles: list[Role] = ["judge", "second_judge"] if self._settings.second_judge else ["judge"]
        asked = [each.target for each in self._judged if each.target == target or self._may_ask(each.target)]
        uncapped = [each for each in asked if any(lacks_cap(self.config(role, each)) for role in roles)]
        return [f"{self._results}/{ORDER}/caps/{'+'.join(uncapped)}"] if uncapped else []

    def _may_ask(self, target: str) -> bool:
        """False only if each of the run's targets is plainly about something else."""
        if not self._requested():  # a job on a cluster, by which time the run has listed what it covers
            return any(path.match(f"{target}/*/judge") for path in self._settings.run_state().outputs)
        others = {*self._benchmarks, *NO_VERDICTS} - {target}
        named = [self._subject_of(each) for each in self._requested()]
        return not others.issuperset(named)

    def _subject_of(self, requested: str) -> str:
        """`videoscience` for that target, for `videoscience_score`, and for a file in its folder."""
        path, results = real_path(requested).resolve(), real_path(self._results).resolve()
        if "/" in requested and path.parent.is_relative_to(results):
            return path.relative_to(results).parts[0]
        return requested.removesuffix("_score")

    def why_no_verdicts(self, outputs: Collection[Path]) -> str:
        """At a run's end, since one generator's refused clips are only unscored. `outputs` are all that it covers."""
        for each in self._judged:
            for role in ("judge", "second_judge"):
                folders = [real_path(folder).absolute() for folder in each.of_each(each.clip_owners, role)]
                described = [JudgeFolder(path) for path in folders if path in outputs and path.is_dir()]
                reasons = [own.why_no_verdict for own in (folder.description for folder in described) if own.items]
                if reasons and all(reasons):
                    return (
                        f"no item of {each.target} got a verdict. For the last, {reasons[-1]}. The replies "
                        f"are in {described[-1].path}. Name another `{role}`, or mend this one and set a new "
                        f"{role}.server_name."
                    )
        return ""

    # Served and batched judges are asked for all generators in one job

    def asked_together(self, role: Role, target: str) -> list[str]:
        """That job's mark. Benchmarks with one server share the job, as far as the run is known to cover them."""
        config = self.config(role, target)
        if not self._requested() or not (config.serve or config.batch):
            return []
        sharing = [
            each.target
            for each in self._judged
            if config.serve and self.config(role, each.target).serve == config.serve and self._covers(each.target)
        ]
        return [f"{self._results}/{ORDER}/{role}/{'+'.join(sharing if target in sharing else [target])}"]

    def inputs_together(self, wildcards: Wildcards) -> dict[str, list[str]]:
        inputs = {}
        for each in map(self._benchmarks.__getitem__, wildcards.targets.split("+")):
            owners = each.compared if getattr(wildcards, "role", "") == "second_judge" else each.clip_owners
            inputs[each.target] = each.of_each(owners, ".clips.json")
            inputs[f"{each.target}_features"] = each.judge_features
            inputs[f"{each.target}_checked"] = [f"{each.root}/check.txt", *each.weights_checked]
        return inputs

    def _covers(self, target: str) -> bool:
        return not {*WHOLE_RUN, target, f"{target}_score"}.isdisjoint(self._requested())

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
        asked = [target for target in self.auditable if self._may_ask(target)]
        if not asked or "audit" in map(self._subject_of, self._requested()):
            return self.auditable
        with suppress(OSError, ValueError, KeyError, TypeError):
            asked += read_json(real_path(self.audit_file))["benchmarks"]
        return [target for target in self.auditable if target in asked]

    def before_audit(self, _wildcards: object = None) -> list[str]:
        for target in self.audited:
            self._require_judge(target)
        covered = [each.target for each in self._judged if self._covers(each.target)]
        marks = [mark for target in covered for mark in self.asked_together("judge", target)]
        marks += [
            mark for each in self._judged if self._may_ask(each.target) for mark in self.caps_checked(each.target)
        ]
        return list(dict.fromkeys(marks))

    # A second judge

    def agreements(self, _wildcards: object = None) -> list[str]:
        self.config("second_judge", self.auditable[0])
        files = [path for each in self._judged for path in each.agreement]
        return files or sys.exit("worldgauge: no generator's videos are judged, so there is nothing to compare.")

    # Spot checks

    def spot_checks(self, _wildcards: object = None) -> list[str]:
        checked = [each for each in self._judged if each.compared and each.has_spot_check]
        if not checked:
            sys.exit("worldgauge: a spot check needs a generator's videos for VideoScience or WorldReasonBench's QA.")
        samples = [f"{self._results}/spot_check/{each.target}/sample.txt" for each in checked]
        return samples + [path for each in checked for path in self._corrections[each.target]]

    def sheets_signature(self, wildcards: Wildcards) -> str:
        return stat_signature(sheet_files(self._sheet_folder(wildcards.target)))

    @cached_property
    def _corrections(self) -> dict[str, list[str]]:
        """By target. There are none until someone has filled in an answer."""
        corrections: dict[str, list[str]] = {target: [] for target in self._benchmarks}
        for each in self._judged:
            if each.has_spot_check and has_answers(self._sheet_folder(each.target)):
                corrections[each.target].append(f"{self._results}/spot_check/{each.target}/.corrections.json")
        return corrections

    def _sheet_folder(self, target: str) -> Path:
        return real_path(f"{self._results}/spot_check/{target}")

    # Scorecards

    def checks_for(self, target: str, generator: str) -> dict[str, list[str]]:
        own = self._benchmarks[target]
        has_audit = (
            self._settings.audit and own.has_judge and own.benchmark.evaluations_needed(self._settings, generator)
        )
        return {
            "audit": [self.audit_file] if has_audit else [],
            "corrections": self._corrections[target] if generator in own.compared else [],
        }
