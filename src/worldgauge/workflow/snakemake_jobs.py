"""Snakemake's jobs, as the warm starts and the status line need them. Like `supervision`, it reaches into Snakemake."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import Any

from snakemake.script import PythonScript

from worldgauge.run_state import RunState
from worldgauge.workflow import job_timing
from worldgauge.workflow.status_line import JobStatus
from worldgauge.workflow.warm_start import WarmStarts

SCRIPTS_THAT_RUN_PLUGINS = ("check_plugins.py", "plugin_features.py")


@contextmanager
def starting_warm(own_rules: set[str]) -> Iterator[None]:
    """While it lasts, the scripts of these rules start from a server wherever they would run in this very Python."""
    cold_start = PythonScript.execute_script

    def execute_script(script: Any, file_name: str, edit: bool = False) -> None:
        if script.rulename not in own_rules or not _can_start_warm(script):
            cold_start(script, file_name, edit)
            return
        kind, temporary_folder = _kind_of(script), script.resources.get("tmpdir")
        ending = starts.run(file_name, kind, script.threads, temporary_folder, lambda pid: _timed(script, pid))
        if script.bench_record is not None and ending.usage:
            job_timing.complete(script.bench_record, ending.usage)
        if ending.code:
            raise subprocess.CalledProcessError(ending.code, f"{sys.executable} {file_name}")

    with closing(WarmStarts()) as starts:
        PythonScript.execute_script = execute_script
        try:
            yield
        finally:
            PythonScript.execute_script = cold_start


def job_statuses(workflow: Any, state: RunState) -> Callable[[], list[JobStatus]]:
    """For the jobs that are still to run now."""
    jobs = {job: (_stage_of(job), state.count_file(str(job.log))) for job in workflow.dag.needrun_jobs()}

    def statuses() -> list[JobStatus]:
        running = set(workflow.scheduler.running) if workflow.scheduler else set()
        found = []
        for job, (stage, count_file) in jobs.items():
            if workflow.dag.finished(job):
                found.append(JobStatus(job.rule.name, stage, "done", count_file))
            else:
                found.append(JobStatus(job.rule.name, stage, "running" if job in running else "waiting", count_file))
        return found

    return statuses


def _can_start_warm(script: Any) -> bool:
    """A fork is unsafe on macOS and for CUDA, and users' own code gets a process like any other."""
    has_own_environment = script.conda_env or script.container_img or script.env_modules or script.shadow_dir
    if has_own_environment or sys.platform != "linux" or script.resources.get("gpu"):
        return False
    return script.path.get_filename() not in SCRIPTS_THAT_RUN_PLUGINS


def _kind_of(script: Any) -> str:
    """Jobs that run a network are one kind, so that torch is imported for all of them and for no others."""
    could_use_a_gpu = script.resources.get("gpu") is not None
    return "network" if could_use_a_gpu and script.input.get("weights") else script.path.get_filename()


def _timed(script: Any, pid: int) -> AbstractContextManager[object]:
    if script.bench_record is None:
        return nullcontext()
    return job_timing.sampling(pid, script.bench_record)


def _stage_of(job: Any) -> tuple[str, ...]:
    kinds = [value for name, value in job.wildcards_dict.items() if name in ("target", "backbone")]
    return job.rule.name, *kinds
