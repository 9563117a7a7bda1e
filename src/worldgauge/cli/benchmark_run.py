"""`worldgauge benchmark-run`: runs the workflow, then lays one generator's results out as WorldFoundry does."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.config import usable_name, validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER
from worldgauge.cli.foundry_config import KEY_VARIABLE, config_from, require_judge_flags, results_path
from worldgauge.cli.foundry_flags import BENCHMARK_IDS, ignored_flag_notes
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_json
from worldgauge.io.records import as_json, write_record
from worldgauge.locks import locked
from worldgauge.ownership.own_files import MAKER, OwnFiles, copy_in, overwriting, require_own
from worldgauge.scoring.scorecard import Artifacts, Scorecard, ScorecardFiles, read_scorecard
from worldgauge.settings.root import Settings
from worldgauge.workflow.launching import QUIET, snakemake_command, workflow_home
from worldgauge.workflow.project import Project

VERDICT_KEYS = ("normalization_ok", "leaderboard_valid", "official_benchmark_verified", "integration_evidence")
SCORECARD_FILES = ("scorecard.json", "raw_metric_table.jsonl", "per_sample_scores.jsonl")
REMEDY = "set another --output-dir"


def benchmark_run(flags: Namespace) -> int:
    metric_set, output = BENCHMARKS[BENCHMARK_IDS[flags.benchmark_id]].metric_set, Path(flags.output_dir)
    outcome: dict[str, Any] = {"ok": False, "benchmark_id": metric_set.id, "output_dir": str(output), "scorecard": None}
    outcome |= {"scorecard_path": None, "artifacts": {}, **dict.fromkeys(VERDICT_KEYS, False)}
    flag_notes = ignored_flag_notes(flags)
    for note in flag_notes:
        print(f"worldgauge: {note}", file=sys.stderr)
    try:
        with locked(output, "--output-dir"):
            card = _run(flags, output)
        outcome |= as_json(card.artifacts) | {"scorecard_path": card.artifacts.scorecard}
        outcome |= card.model_dump(include={*VERDICT_KEYS, "artifacts", "coverage", "deviations", "notes"})
        outcome["metrics"] = card.metrics.leaderboard
        if card.run.status != "succeeded":
            cause = "--strict is set, and items are unscored" if card.normalization_ok else "Nothing could be scored"
            raise UserError(f"{cause}; see `coverage` in {outcome['scorecard']}.")
        outcome["ok"] = True
    except (UserError, OSError) as error:
        outcome["error"] = str(error)
        print(f"worldgauge: {error}", file=sys.stderr)
    if flags.json:
        print(json.dumps(outcome | {"notes": [*flag_notes, *outcome.get("notes", [])]}))
    elif outcome["ok"]:
        print(*outcome["deviations"], *outcome["notes"], sep="\n", file=sys.stderr)
        print(*(f"{name}: {value:.4f}" for name, value in outcome["metrics"].items()), outcome["scorecard"], sep="\n")
    return 0 if outcome["ok"] else 1


def _run(flags: Namespace, output: Path) -> Scorecard:
    target, work, env = BENCHMARK_IDS[flags.benchmark_id], output / "workflow", _environment(flags)
    _withdraw(output, results_path(flags, env))
    generator = usable_name(flags.model_name or "model")
    config = config_from(flags, env, generator) | {"results": str(work)}
    settings = validate(config, "The config made from these flags")
    # Parsed here too, so that a mistake in the inputs comes back as this command's own error.
    configured = Project(config, workflow_home()).benchmarks[target]
    configured.require_folders()
    if configured.has_judge:
        require_judge_flags(settings, target)
    if generator not in configured.generators:
        generator = PAIRS_OWNER
    # The workflow of a command that was killed may still be going.
    with locked(work, "--output-dir"), overwriting(work, [work / "config.json"], REMEDY):
        write_json(work / "config.json", config)
        settings.run_state().clear()
    command = snakemake_command(f"{target}_score", "--cores", "all", "--configfile", str(work / "config.json"), *QUIET)
    # The flags' paths are absolute, so Snakemake's own files can stay out of the user's folder. A config's may not be.
    if _wait(command, Path.cwd() if flags.configfile else work, env, flags.timeout):
        raise UserError(
            "\n".join(settings.run_state().messages("error")) or "The workflow failed; its messages are above."
        )
    made = _files_to_publish(settings, target, generator)
    card = _publish(made, output, flags.model_name or generator)
    if flags.evaluation_results_dir and card.provenance.judge:
        folder = Path(flags.evaluation_results_dir, usable_name(card.provenance.judge.model), generator)
        reports = {
            folder / name.relative_to("reports"): file for name, file in made.items() if name.parts[0] == "reports"
        }
        if reports:
            copy_in(OwnFiles(folder), reports, "set another --evaluation-results-dir")
    return card


def _environment(flags: Namespace) -> dict[str, str]:
    if any("=" not in pair or pair.startswith("=") for pair in flags.env):
        raise UserError("--env takes KEY=VALUE.")
    given = dict(pair.split("=", 1) for pair in flags.env)
    return {**os.environ, **given, **({KEY_VARIABLE: flags.api_key} if flags.api_key else {})}


def _wait(command: list[str], folder: Path, env: dict[str, str], timeout: float | None) -> int:
    """Snakemake writes to standard error alone, which leaves standard output to --json."""
    process = subprocess.Popen(command, cwd=folder, env=env, stdout=sys.stderr, start_new_session=bool(timeout))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        return process.wait(timeout or None)
    except subprocess.TimeoutExpired:
        raise UserError(f"Stopped after --timeout {timeout:g} s. Finished work is kept; run again to go on.") from None
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                if timeout:  # only then has it a process group of its own
                    os.killpg(process.pid, signal.SIGKILL)
                else:
                    process.send_signal(signal.SIGINT)
            process.wait()


def _withdraw(output: Path, imported: str | None) -> None:
    """Removes the copies that the last run published, so that none can pass for this run's."""
    own = OwnFiles(output)
    published = own.made_by(MAKER)
    if imported and any(path.is_relative_to(imported) for path in published):
        raise UserError(f"{imported} is a result of the last run in {output}. Import it into another --output-dir.")
    # Before any work. Which other files a run publishes is known only after it.
    require_own(own, [output / name for name in SCORECARD_FILES], REMEDY)
    own.take_over()
    own.remove(published)


def _files_to_publish(settings: Settings, target: str, generator: str) -> dict[Path, Path]:
    """By their names in the output folder."""
    current = {path.resolve() for path in settings.run_state().outputs}
    files = {}
    for owner in (PAIRS_OWNER, generator):
        folder = Path(settings.results, target, owner).resolve()
        for file in folder.rglob("[!.]*"):
            if file.is_file() and not current.isdisjoint([file, *file.parents]):
                files[file.relative_to(folder)] = file
    return files


def _publish(files: dict[Path, Path], output: Path, label: str) -> Scorecard:
    published = ScorecardFiles(*(output / name for name in SCORECARD_FILES))
    card = read_scorecard(files[Path(published.scorecard.name)])
    card.generator = label
    card.artifacts = Artifacts.of(published)
    with tempfile.TemporaryDirectory() as scratch:
        write_record(relabelled := Path(scratch, "card.json"), card)
        originals = {output / name: file for name, file in files.items()} | {published.scorecard: relabelled}
        copy_in(OwnFiles(output), originals, REMEDY)
    return card
