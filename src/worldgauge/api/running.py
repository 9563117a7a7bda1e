"""Runs the workflow from Python."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from worldgauge.api.results import Results


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    *targets: str,
    cores: int | None = None,
    flags: Sequence[str] = (),
    quiet: bool = False,
) -> Results:
    """As `worldgauge run TARGETS --configfile CONFIG`, in the current folder. Raises UserError if the run fails.

    `config` is a file or its content. `cores` defaults to all, `flags` are further Snakemake flags, and `quiet` hides
    the run's output. The results are the scorecards that the targets cover, so `check` or `inputs` gives none.
    """
    from worldgauge.api.frames import results_of
    from worldgauge.api.sources import entries_of_last_run
    from worldgauge.benchmarks.config import validate
    from worldgauge.inputs.config_files import read_config
    from worldgauge.workflow.launching import QUIET, readable_config, run_to_end, saved_config

    if isinstance(flags, str) or not all(isinstance(target, str | os.PathLike) for target in targets):
        raise TypeError('Give each target on its own, and the flags as a list: run(config, "a", "b", flags=["-n"])')
    if isinstance(config, Mapping):
        given = json.loads(json.dumps(config, default=_as_json))
        settings = validate(given)  # before it is saved, since a mistake may be a secret in the wrong place
        file = saved_config(given)
    else:
        settings, file = validate(read_config(Path(config)), str(config)), readable_config(Path(config))
    earlier_run = settings.run_state().version
    run_to_end([*targets, "--configfile", file, "--cores", str(cores or "all"), *QUIET, *flags], quiet)
    has_run = settings.run_state().version != earlier_run  # a dry run has not
    return results_of(Path(settings.results), entries_of_last_run(settings) if has_run else {})


def _as_json(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
