"""Stops a run before it asks a paid judge for much, unless the config has a cap."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.errors import UserError
from worldgauge.judge.credentials import lacks_cap
from worldgauge.settings.judge import Role
from worldgauge.settings.root import Settings
from worldgauge.stages.judging_together import Inputs
from worldgauge.stages.plan import plan_of_run

MOST_WITHOUT_CAP = 200
HEADROOM = 1.2  # of the cap that is suggested, for retries and the probe


def require_caps(settings: Settings, inputs: Mapping[str, Inputs], audited: Sequence[str], audit_file: Path) -> None:
    """`inputs` are by target. Only what the run's targets cover is counted."""
    is_audited = audit_file.absolute() in settings.run_state().outputs
    problems = [_problem(settings, "judge", inputs, audited if is_audited else [])]
    if settings.second_judge:
        problems.append(_problem(settings.judged_by("second_judge"), "second_judge", inputs, []))
    if any(problems):
        raise UserError("\n\n".join(filter(None, problems)))


def _problem(settings: Settings, role: Role, inputs: Mapping[str, Inputs], audited: Sequence[str]) -> str:
    covered = settings.run_state().outputs
    owners = {
        target: [
            read_generator_clips(path, BENCHMARKS[target].case_type)
            for path in files.clips
            if path.with_name(role).absolute() in covered
        ]
        for target, files in inputs.items()
        if lacks_cap(settings.judge_of(target))
    }
    features = {target: files.features for target, files in inputs.items()}
    audited = [target for target in audited if lacks_cap(settings.judge_of(target))]
    count, plan = plan_of_run(settings, {target: own for target, own in owners.items() if own}, features, audited)
    if count <= MOST_WITHOUT_CAP:
        return ""
    return (
        f"This run would make {count} new requests to a paid judge. Over {MOST_WITHOUT_CAP} need a cap, so none was "
        f"made.\n{plan}\nTo go ahead, add this line under `{role}:` in the config, or max_cost with both prices:\n"
        f"  max_requests: {math.ceil(count * HEADROOM / 50) * 50}"
    )
