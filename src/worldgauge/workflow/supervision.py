"""Joins a run to Snakemake. Only this file and `snakemake_jobs` reach into Snakemake's own objects.

`onstart` and `onsuccess` would not do: they are skipped in a module and when there is nothing to be done, and the
results must be locked before Snakemake decides what to run. No hook comes between listing the jobs and running them.
"""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import is_flagged
from snakemake.logging import logger
from snakemake.settings.enums import Quietness

from worldgauge import unfinished
from worldgauge.errors import UserError, some_of
from worldgauge.judge.cache import note_caps_of_results
from worldgauge.locks import locked
from worldgauge.workflow import closing, guarding, status_line
from worldgauge.workflow.aliases import real_path
from worldgauge.workflow.configuration import OWN_RESULTS_MARKER
from worldgauge.workflow.lifeline import Watch, lifeline
from worldgauge.workflow.project import Project
from worldgauge.workflow.receipts import ORDER_ONLY, Receipts
from worldgauge.workflow.snakemake_jobs import job_statuses, starting_warm

DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's, in jobs and seconds


def supervise(workflow: Any, project: Project) -> None:
    """A job on a cluster parses the Snakefile too, but the submitting process answers for the run."""
    gc.freeze()  # what is loaded by now lives to the end; scanning it for garbage is a third of an idle run
    if workflow.is_main_process:
        _Supervisor(workflow, project)
    elif Watch(project.settings.run_state()).condition() == "gone":
        # Before Snakemake clears the job's outputs, which may be a later run's by now.
        sys.exit("worldgauge: the run that submitted this job has ended.")


class _Supervisor:
    def __init__(self, workflow: Any, project: Project) -> None:
        self._workflow, self._project = workflow, project
        self._logs_folder = f"{project.results}/logs/"
        self._results = Path(project.settings.results)
        self._lock, self._while_jobs_run = ExitStack(), ExitStack()
        self._will_write = self._has_begun = False
        self._has_own_jobs = True  # for all that is known, until the jobs are listed
        self._snakemake_execute, self._snakemake_build_dag = workflow.execute, workflow._build_dag
        workflow.execute, workflow._build_dag = self._execute, self._build_dag

    def _execute(self, *arguments: Any, **options: Any) -> Any:
        executor = options["executor_plugin"].common_settings
        self._will_write = not executor.dryrun_exec
        if executor.local_exec and not (executor.dryrun_exec or executor.touch_exec):
            self._limit_gpu_jobs()
        self._lift_default_rate_limit()
        logger.addFilter(self._is_worth_showing)
        with self._lock:
            try:
                with self._while_jobs_run:
                    outcome = self._snakemake_execute(*arguments, **options)
            except (Exception, SystemExit):
                if self._has_begun:
                    closing.after_failure(self._project.settings, self._remade())
                elif self._will_write and self._has_own_jobs:
                    self._lock.close()
                    closing.after_refusal(self._results)
                raise
            if self._has_begun:
                self._close()
        return outcome

    def _limit_gpu_jobs(self) -> None:
        """To as many at once as this machine has GPUs. A cluster's scheduler does its own counting.

        The Snakefile cannot tell the two apart, since `--jobs` can be given to either.
        """
        if "gpu" not in self._workflow.global_resources:
            self._workflow.register_resource("gpu", self._project.local_gpus)

    def _lift_default_rate_limit(self) -> None:
        """No run comes near it, but under any limit each finished job adds a round of scheduling every second."""
        scheduling = self._workflow.scheduling_settings
        limit = scheduling.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == DEFAULT_RATE_LIMIT:
            scheduling.max_jobs_per_timespan = None

    def _build_dag(self) -> None:
        dag = self._workflow.dag
        dag.targetfiles = {self._as_declared(path) for path in dag.targetfiles}
        self._snakemake_build_dag()
        # A workflow that uses this one may have targets of its own.
        self._has_own_jobs = bool(self._own_jobs())
        with _as_message():
            if self._will_write and self._has_own_jobs:
                self._lock.enter_context(locked(self._results))
            if "--delete-all-output" in sys.argv:
                guarding.require_deletable(self._results, _outputs_of(self._own_jobs()))
            self._force_outdated_jobs()
            if self._will_write and self._has_own_jobs:
                self._begin()
                self._attend_to_jobs()
        gc.freeze()  # so does the graph of jobs

    def _as_declared(self, target: str) -> str:
        """A file that is asked for by any path to it, as its rule spells it or the folder that holds it."""
        results = os.path.realpath(self._project.results)
        if not Path(os.path.realpath(target)).is_relative_to(results):
            self._refuse_misspelt_rule(target)
            return target
        parts = list(Path(os.path.realpath(target)).relative_to(results).parts)
        if len(parts) > 1 and parts[0] in self._project.benchmarks:
            parts[1] = self._project.benchmarks[parts[0]].wildcards.get(parts[1], parts[1])
        declared = self._project.results.joinpath(*parts)
        folders = [path for rule in self._workflow.rules for path in rule.output if is_flagged(path, "directory")]
        for parent in declared.parents:
            if any(folder.match(str(parent)) for folder in folders):
                return str(parent)
        if not any(rule.is_producer(str(declared)) for rule in self._workflow.rules):
            if any(rule.is_producer(target) for rule in self._workflow.rules):
                return target  # of a workflow that uses this one
            if target.isidentifier():  # with `results: .` or `..`, any word is such a path
                self._refuse_misspelt_rule(target)
            # Snakemake would take such a file for up to date, if an earlier config had left it there.
            sys.exit(f"worldgauge: this config makes no {target}.")
        return str(declared)

    def _refuse_misspelt_rule(self, target: str) -> None:
        rules = self._workflow.rules
        if os.path.exists(target) or any(rule.is_producer(target) for rule in rules):
            return
        names = [rule.name for rule in rules if not rule.output]
        sys.exit(f"worldgauge: there is no target {target}. The targets are {', '.join(sorted(names))}.")

    def _own_jobs(self) -> list[Any]:
        """Those of this project's rules. Another module may be this workflow again, with other results."""
        home = os.path.realpath(self._project.home)
        rules = {rule for rule in self._workflow.rules if os.path.realpath(str(rule.basedir)) == f"{home}/rules"}
        jobs = [job for job in self._workflow.dag.jobs if job.rule in rules]
        return [job for job in jobs if any(log.startswith(self._logs_folder) for log in job.log)]

    def _begin(self) -> None:
        settings, jobs = self._project.settings, self._own_jobs()
        outputs, due = _outputs_of(jobs), _files_of([job for job in jobs if self._workflow.dag.needrun(job)])
        guarding.make_room(self._results, due)
        self._workflow.iocache.clear()  # it remembers the files that were just moved
        unfinished.mark_unfinished(self._results)
        unfinished.note_outdated(self._results, current=outputs, outdated=due)
        if not settings.example:
            (self._results / OWN_RESULTS_MARKER).touch()
        settings.store().register(self._results)
        settings.run_state().begin(outputs)
        self._lock.callback(settings.run_state().drop_encoded_frames)
        note_caps_of_results(settings.store(), self._results)
        if not self._workflow.remote_execution_settings.immediate_submit:  # then jobs are meant to outlive it
            self._lock.enter_context(lifeline(settings.run_state()))
        self._has_begun = True

    def _force_outdated_jobs(self) -> None:
        """As --forcerun would, for the jobs that Snakemake takes for done although their receipts say otherwise."""
        dag, receipts = self._workflow.dag, Receipts()
        rules_by_reason: dict[str, set[str]] = {}
        for job in self._own_jobs():
            if dag.needrun(job) or not job.output.get("receipt"):
                continue
            reason = receipts.why_outdated(str(job.output.receipt), dict(job.params.items()), job.input, job.output)
            if reason:
                dag.forcefiles.add(job.output.receipt)
                rules_by_reason.setdefault(reason, set()).add(job.rule.name)
        for reason, rules in rules_by_reason.items():
            logger.info(f"Outdated, since {reason}: {some_of(sorted(rules))}")
        if rules_by_reason:
            self._workflow.async_run(dag.update_needrun())
        self._force_jobs_that_go_first()

    def _force_jobs_that_go_first(self) -> None:
        """Their marks say nothing about what they did, so they run whenever a job behind them does."""
        dag, marks = self._workflow.dag, f"{self._project.results}{ORDER_ONLY}"
        due = {path for job in self._own_jobs() if dag.needrun(job) for path in job.input if path.startswith(marks)}
        if due:
            dag.forcefiles.update(due)
            self._workflow.async_run(dag.update_needrun())

    def _attend_to_jobs(self) -> None:
        self._while_jobs_run.enter_context(starting_warm({job.rule.name for job in self._own_jobs()}))
        # A workflow that uses this one twice still has one line.
        if status_line.is_terminal() and status_line.SHOWN_VARIABLE not in os.environ:
            statuses = job_statuses(self._workflow, self._project.settings.run_state())
            self._while_jobs_run.enter_context(status_line.showing(statuses))

    def _close(self) -> None:
        self._project.judging.require_verdicts(_outputs_of(self._own_jobs()))
        closing.after_success(self._project, _outputs_of(self._own_jobs()), self._remade())

    def _remade(self) -> set[Path]:
        return _outputs_of([job for job in self._own_jobs() if self._workflow.dag.finished(job)])

    def _is_worth_showing(self, record: logging.LogRecord) -> bool:
        """Leaves out the scheduler's lines around every job under --quiet, and the exit of a job that said why."""
        is_schedulers = (record.module, record.funcName, record.levelno) == ("job_scheduler", "schedule", logging.INFO)
        if is_schedulers and Quietness.PROGRESS in (self._workflow.output_settings.quiet or ()):
            return False
        if record.levelno > logging.DEBUG:
            status_line.clear()
        is_failed_script = getattr(record, "exception", None) == "RuleException"
        return not (is_failed_script and self._has_begun and self._project.settings.run_state().errors)


@contextmanager
def _as_message() -> Iterator[None]:
    """Snakemake would wrap it in a traceback."""
    try:
        yield
    except UserError as error:
        sys.exit(f"worldgauge: {error}")
    except OSError as error:
        sys.exit(f"worldgauge: {error.filename}: {error.strerror}.")


def _files_of(jobs: list[Any]) -> set[Path]:
    """All that Snakemake deletes or overwrites when it runs them."""
    return {real_path(path) for job in jobs for path in [*job.output, *job.log, *filter(None, [job.benchmark])]}


def _outputs_of(jobs: list[Any]) -> set[Path]:
    return {real_path(path).absolute() for job in jobs for path in job.output}
