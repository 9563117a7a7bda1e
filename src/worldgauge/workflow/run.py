"""One run of the workflow, from its first planned job to its last words.

1. While Snakemake lists the jobs, each rule's first input, `if_outdated`, compares the job with its receipt and adds
   it to the run's plan. The first call takes the lock on the results folder.
2. An outdated job gets one more input: the output of the rule `start_run`, which is never up to date. So Snakemake
   reruns the job, and only after `start_run` has made sure that this costs the user no file.
3. When Snakemake's process exits, the run says how it ended. `onsuccess` and `onerror` would not do, since they are
   skipped in a module and when there is nothing to be done.

Nothing of Snakemake's is replaced. Its `workflow` object is asked how the run was started and which rules there are,
and is told how many GPUs this machine has.
"""

import atexit
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError, exiting_on_mistakes
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_text
from worldgauge.locks import locked
from worldgauge.ownership.own_files import require_own
from worldgauge.run_state import PlannedJob, due_jobs
from worldgauge.workflow import summary
from worldgauge.workflow.lifeline import Watch, lifeline
from worldgauge.workflow.paths import Wildcards, real_path
from worldgauge.workflow.project import Project
from worldgauge.workflow.receipts import ORDER, Job, Receipts, job_name, read_receipt, without_order_marks
from worldgauge.workflow.skipped_items import unmatched_skips
from worldgauge.workflow.standing_scores import StandingScores
from worldgauge.workflow.start import START_RULE, claim_results, holds_results, reasons_in_words
from worldgauge.workflow.targets import other_spellings, why_not_made


class Run:
    def __init__(self, workflow: Any, rules: Any, project: Project) -> None:
        """`workflow` and `rules` are the Snakefile's."""
        self._workflow, self._rules, self._project = workflow, rules, project
        self._results, self._state = Path(project.settings.results), project.settings.run_state()
        self._receipts = Receipts()
        self.benchmark_being_included = ""  # set by the Snakefile
        self._benchmark_of_rule: dict[str, str] = {}  # for every rule that has `if_outdated`; empty for a shared one
        self._plan: dict[str, PlannedJob] = {}
        self._makers: dict[str, str] = {}  # by output: the name of its job
        self._is_listing_inputs = self._has_begun = self._has_refused = False
        self._spellings: dict[str, str] = {}
        self._standing = StandingScores()
        self._held: ExitStack | None = None  # the lock and the lifeline, once this process has them

        # In the working folder, so that a dry run writes nothing to the results.
        marks = Path(".snakemake", ORDER, digest(os.path.realpath(self._results))[:16])
        self.requested_mark, self.started_mark = marks / "requested", marks / "started"
        # A job on a cluster parses the Snakefile too, but the submitting process answers for the run.
        if workflow.is_main_process:
            atexit.register(self._end)
        elif Watch(self._state).condition() == "gone":
            # Before Snakemake clears the job's outputs, which may be a later run's by now.
            sys.exit("worldgauge: the run that submitted this job has ended.")

    def if_outdated(self, rule_name: str, first: Sequence[Path] = ()) -> Callable[[Wildcards], list[str]]:
        """The first input of every rule that does any work.

        `first` are the marks of checks that an outdated job waits for. As plain inputs, they would rerun every job.
        """
        self._benchmark_of_rule[rule_name] = self.benchmark_being_included

        def start_if_outdated(wildcards: Wildcards) -> list[str]:
            if self._is_listing_inputs or not self._workflow.is_main_process:
                return []
            self._has_refused = True  # unless this returns
            with exiting_on_mistakes():
                if not self._has_begun:
                    self._begin()
                planned = self._add_to_plan(rule_name, wildcards)
            self._has_refused = False
            return [str(mark) for mark in [self.started_mark, *first]] if planned.is_outdated else []

        return start_if_outdated

    def other_spellings(self) -> dict[str, str]:
        """Once all rules are defined: the targets that need a rule of their name, each with the file that it means."""
        if self._is_main_snakefile:
            self._spellings = other_spellings(sys.argv[1:], self._project, self._is_output)
        return self._spellings

    def check_rules(self) -> None:
        """Once all rules are defined. With any of these mistakes, a benchmark's old results would pass for current."""
        if not self._is_main_snakefile:
            return
        logs = f"{self._project.results}/logs/"
        with exiting_on_mistakes():
            for rule in self._workflow.rules:
                if rule.name == START_RULE or not (rule.output or rule.log):
                    continue
                if rule.name not in self._benchmark_of_rule:
                    raise UserError(f'the first input of the rule {rule.name} must be if_outdated("{rule.name}").')
                if not rule.log or not rule.log[0].startswith(logs):
                    raise UserError(f"the rule {rule.name} needs a `log` under `logs`, since that names its receipt.")
            for target in self._project.benchmarks:
                evaluation = f"{self._project.results / target}/{{generator}}/.evaluation.json"
                if not self._is_output(evaluation.format(generator="any")):
                    raise UserError(f"no rule of rules/{target}.smk has the output {evaluation}.")

    def _is_output(self, path: str) -> bool:
        return any(rule.is_producer(path) for rule in self._workflow.rules)

    @property
    def _is_main_snakefile(self) -> bool:
        return self._workflow.is_main_process and os.path.samefile(self._workflow.basedir, self._project.home)

    @property
    def _schedules_jobs(self) -> bool:
        """In a dry run too, as opposed to --rulegraph or --report."""
        return self._workflow.executor_plugin is not None

    def _begin(self) -> None:
        self._has_begun = True
        if not self._schedules_jobs:
            return
        if not (self._workflow.dryrun or self._workflow.touch):
            self._take_results_folder()
        write_text(self.started_mark, "")
        os.utime(self.started_mark, (1, 1))
        write_text(self.requested_mark, uuid.uuid4().hex)  # Snakemake passes over an input whose content is the same

    def _take_results_folder(self) -> None:
        held = ExitStack()
        held.enter_context(locked(self._results))
        self._held = held
        self._state.begin()
        self._standing.begin(self._results)
        self._state.record_generators(self._project.config["generators"])
        held.callback(self._state.drop_encoded_frames)
        for mark in (self._results / ORDER).glob("*/*"):  # a killed run's, which are empty files
            if mark.is_file() and not mark.stat().st_size:
                mark.unlink()
        if not self._workflow.remote_execution_settings.immediate_submit:  # then jobs are meant to outlive it
            held.enter_context(lifeline(self._state))
        # A cluster's scheduler counts its own GPUs.
        if self._workflow.local_exec and "gpu" not in self._workflow.global_resources:
            self._workflow.register_resource("gpu", self._project.local_gpus)

    # Planning

    def _add_to_plan(self, rule_name: str, wildcards: Wildcards) -> PlannedJob:
        rule = getattr(self._rules, rule_name)
        name = job_name(next(_files(rule.log, wildcards)))
        if name in self._plan:
            return self._plan[name]

        implied_params: dict[str, Any] = {"code": self._project.code}
        if self._benchmark_of_rule[rule_name] and not rule.params.get("settings"):
            implied_params["settings"] = self._project.uses(self._benchmark_of_rule[rule_name])
        job = self._job_of(rule, wildcards, implied_params)
        receipt, why = None, None
        if self._schedules_jobs and job.outputs:
            receipt = read_receipt(job)
            why = self._receipts.why_outdated(job, receipt)
        self._standing.note(job, receipt, is_of_one_generator="generator" in dict(wildcards.items()))
        shard = dict(wildcards.items()).get("shard")
        planned = PlannedJob(
            name=job.name,
            rule=receipt.rule if receipt and receipt.rule else rule_name,  # `use rule` may have renamed it
            inputs=_absolute(job.inputs),
            outputs=_absolute(job.outputs),
            records=_absolute(job.records),
            is_outdated=bool(why) or (self._schedules_jobs and not rule.output),
            reason=why if why and any(map(os.path.exists, job.outputs)) else "",
            stage=job.name.removesuffix(shard).rstrip("-/") if shard else "",
            implied_params=implied_params,
        )
        self._require_only_maker(planned)
        self._guard_without_start_rule(planned)
        self._plan[job.name] = planned
        if self._held:
            self._state.add_to_plan(planned)
        return planned

    def _job_of(self, rule: Any, wildcards: Wildcards, implied_params: dict[str, Any]) -> Job:
        self._is_listing_inputs = True  # one of them is the function that called this
        try:
            inputs = without_order_marks(_files(rule.input, wildcards))
        finally:
            self._is_listing_inputs = False
        params = {name: value(wildcards) if callable(value) else value for name, value in rule.params.items()}
        outputs = without_order_marks(_files(rule.output, wildcards))
        return Job(list(_files(rule.log, wildcards)), inputs, outputs, params | implied_params)

    def _require_only_maker(self, job: PlannedJob) -> None:
        """With `ruleorder`, the plan would hold the job that Snakemake discards."""
        for output in job.outputs:
            if self._makers.setdefault(output, job.name) != job.name:
                raise UserError(
                    f"The jobs {self._makers[output]} and {job.name} both make {output}. "
                    "Tell their rules apart with `wildcard_constraints`."
                )

    def _guard_without_start_rule(self, job: PlannedJob) -> None:
        """Two of Snakemake's flags delete outputs without running `start_run` first."""
        allowed_rules = self._workflow.dag_settings.allowed_rules
        if "--delete-all-output" in sys.argv:
            require_own(self._project.own_files, map(Path, job.outputs), "name fewer targets")
        elif job.is_outdated and allowed_rules and START_RULE not in allowed_rules:
            require_own(self._project.own_files, map(Path, job.outputs), f"add {START_RULE} to --allowed-rules")

    # The end

    def _end(self) -> None:
        plan = list(self._plan.values())
        error = self._why_not_made(plan)
        if self._held:
            with self._held:
                error = self._report(plan) or error
            if not holds_results(self._results):
                self._state.clear()  # it leaves nothing in a folder that may be the user's
        elif self._workflow.dryrun:
            print(reasons_in_words(plan), end="", file=sys.stderr)
        if error:
            print(f"worldgauge: {error}", file=sys.stderr, flush=True)
            sys.stdout.flush()
            os._exit(1)  # this late, `sys.exit` no longer sets the exit code

    def _why_not_made(self, plan: list[PlannedJob]) -> str:
        """A workflow that uses this one has targets of its own, of which nothing is known here."""
        if self._has_refused or not (self._schedules_jobs and self._is_main_snakefile):
            return ""
        rules = {rule.name: rule for rule in self._workflow.rules if rule.name not in self._spellings}
        files = [target for target in self._workflow.dag_settings.targets if target not in rules]
        return why_not_made(files, plan, self._results, [name for name, rule in rules.items() if not rule.output])

    def _report(self, plan: list[PlannedJob]) -> str:
        """Returns the error that fails a run whose jobs all succeeded, if there is one."""
        outputs = {Path(path) for job in plan for path in job.outputs}
        remade = {Path(path) for job in plan if self._state.has_finished(job.name) for path in job.outputs}
        if self._workflow.remote_execution_settings.immediate_submit:
            return ""
        self._project.notes += unmatched_skips(self._project)
        if not self._has_succeeded(plan):
            summary.after_failure(self._project, remade | self._standing.scorecards(plan, self._state.has_finished))
            return ""
        error = summary.why_no_verdicts(self._project, outputs)
        if not error:
            claim_results(self._project.run_facts)
            summary.after_success(self._project, outputs, remade)
        return "\n\nworldgauge: ".join([*self._state.messages("failure"), *filter(None, [error])])

    def _has_succeeded(self, plan: list[PlannedJob]) -> bool:
        if self._has_refused or self._state.messages("error"):
            return False
        has_all_files = all(os.path.exists(path) for job in plan for path in [*job.inputs, *job.outputs])
        return has_all_files and all(self._state.has_finished(job.name) for job in due_jobs(plan))


def _files(declared: Iterable[Any], wildcards: Wildcards) -> Iterator[str]:
    """A rule's paths, lists and input functions, as one job's files."""
    for item in declared:
        value = item(wildcards) if callable(item) else item
        if isinstance(value, str | Path):
            yield str(value).format_map(dict(wildcards.items()))
        else:
            yield from _files(value.values() if isinstance(value, dict) else value, wildcards)


def _absolute(files: Iterable[str]) -> list[str]:
    return [str(real_path(path).absolute()) for path in files]
