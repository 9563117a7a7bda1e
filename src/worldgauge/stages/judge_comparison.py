"""Asks each of the judges that a benchmark compares with people, about the videos that those people rated.

Each is asked as if it were the config's only judge, and has an account of its own. The benchmark makes the figures.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.judge_records import Assignment, JudgeAnswers
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_text
from worldgauge.judge.budget import Bill
from worldgauge.judge.client import Judge, NoReadableReply
from worldgauge.judge.credentials import MOST_WITHOUT_CAP, api_key, asking_for_cap, lacks_cap, lacks_key
from worldgauge.judge.model_identity import model_key, model_name
from worldgauge.judge.runner import RESUME, JudgeResources, Task, open_judge, run_tasks
from worldgauge.judge.serve import server_for
from worldgauge.progress import Progress
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings
from worldgauge.stages.check import describe_clips, failing_unfinished
from worldgauge.stages.plan import Plan
from worldgauge.stages.probing import probe_slots

log = logging.getLogger(__name__)

_JUDGE_KEY = re.compile(rf"(?<![\w./])judge\.(?=({'|'.join(JudgeSettings.model_fields)})\b)")


def check_rated_clips(settings: Settings, benchmark: AnyBenchmark, threads: int, clips: Path, summary: Path) -> None:
    """Decodes each rated video once, for all the judges."""
    comparison = required(benchmark.judge_comparison)
    listing = comparison.listing(settings)
    progress = Progress("Checking the videos that people rated", len(listing.slots))
    own = failing_unfinished(
        probe_slots(settings, listing, listing.slots, threads, progress).of_generator(comparison.owner)
    )
    lines = [f"The judges are compared on {len(own.cases)} case(s) of {benchmark.metric_set.name}"]
    lines += [*(f"  {note}" for note in listing.notes), *describe_clips(comparison.owner, own.clips, [])]
    if not own.usable:
        raise UserError("\n".join([*lines, comparison.where_videos_are]))
    if settings.strict and len(own.usable) < len(own.clips):
        raise UserError("\n".join([*lines, "`strict` is set, and some clips are missing or broken."]))
    log.info("%s", "\n".join(lines))
    write_text(summary, "\n".join(lines) + "\n")
    own.write(clips)


def require_judges_caps(settings: Settings, benchmark: AnyBenchmark, own: GeneratorClips[Any]) -> None:
    """Stops a run before it asks any of the judges, if a paid one lacks a key or a cap that its requests need."""
    problems = []
    for name, judge in required(benchmark.judge_comparison).judges(settings).items():
        if isinstance(judge, JudgeSettings) and (lacks_cap(judge) or lacks_key(judge)):
            plan = Plan(counts_missing=False)
            plan.add_compared_judge(settings, benchmark, name, own)
            count = plan.usage.requests
            if count > MOST_WITHOUT_CAP and lacks_cap(judge):
                opening = f"This run would make {count}"
                problems.append(asking_for_cap(_section(benchmark, name), count, opening, plan.in_words()))
            elif count:
                with _naming(_section(benchmark, name)):
                    api_key(judge)
    if problems:
        raise UserError("\n\n".join(problems))


def ask_compared_judge(
    settings: Settings,
    benchmark: AnyBenchmark,
    name: str,
    own: GeneratorClips[Any],
    resources: JudgeResources,
    gpus: int,
    server_log: Path,
) -> JudgeAnswers:
    """`gpus` are those that the job has booked, on which it starts a judge that has `serve`."""
    comparison, target = required(benchmark.judge_comparison), benchmark.target
    settings, why_given_up = comparison.judged_by(settings, name), ""
    with _naming(_section(benchmark, name)), server_for(settings.judge_of(target), gpus, server_log) as server:
        resources = replace(resources, server=server, account=digest([target, name])[:16])
        with open_judge(settings, target, resources) as judge:
            assignments = list(comparison.assignments(settings, own, judge))
            try:
                results = run_tasks(judge, _tasks(assignments, judge, own), f"Asking the judge {name}")
            except NoReadableReply as error:  # a finding about this judge, and no reason to do without the others
                results, why_given_up = None, _in_own_words(str(error).removesuffix(RESUME).strip())
    stored_results, bill = _as_stored(settings, benchmark, own)
    answers = JudgeAnswers(model_name(settings, target), settings.protocol_of(target), bill, why_given_up)
    remaining = iter(stored_results if results is None else results)
    for each in assignments:
        answers.records.setdefault(each.protocol, []).append(each.finish(list(islice(remaining, len(each.tasks)))))
    return answers


def _as_stored(settings: Settings, benchmark: AnyBenchmark, own: GeneratorClips[Any]) -> tuple[list[Any], Bill]:
    """A judge that only plans finds every stored reply to these questions. Unreadable ones were paid for too."""
    target = benchmark.target
    judge = Judge(settings.judge_of(target), model_key(settings, target), settings.store())
    assignments = list(required(benchmark.judge_comparison).assignments(settings, own, judge))
    results, bill = [task() for task in _tasks(assignments, judge, own)], Bill()
    for answer in filter(None, map(judge.cache.get, judge.reused)):
        bill.add(answer.saved)
    return results, bill


def _tasks(assignments: Sequence[Assignment], judge: Judge, own: GeneratorClips[Any]) -> list[Task]:
    return [task for each in assignments for task in each.tasks_for(judge, own.generator)]


def _section(benchmark: AnyBenchmark, name: str) -> str:
    return f"{benchmark.target}.judges.{name}"


@contextmanager
def _naming(section: str) -> Iterator[None]:
    """Among several judges, a message must say whose it is."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{section}: {_in_own_words(str(error))}") from None


def _in_own_words(message: str) -> str:
    """Messages speak of the keys under `judge`, which a compared judge does not inherit."""
    return _JUDGE_KEY.sub("its ", message)
