"""The Python functions: `run` runs the workflow, `load` reads earlier results, and both return data frames."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError, some_of
from worldgauge.io.config_files import plain_config, read_config
from worldgauge.io.outputs import read_csv
from worldgauge.media.clip_files import natural_key
from worldgauge.ownership.unfinished import is_unfinished, outdated_scores
from worldgauge.report.bundle import SAMPLES, SCORECARD, is_bundle, open_bundle
from worldgauge.report.data_frames import BenchmarkScores, JudgeRecords, Results
from worldgauge.scoring.entries import read_entries
from worldgauge.settings.layout import Layout
from worldgauge.settings.root import Settings
from worldgauge.settings.section import validated
from worldgauge.workflow.launching import QUIET, readable_config, run_to_end, saved_config
from worldgauge.workflow.receipts import Job, read_receipt


def load(path: str | os.PathLike[str] = "results") -> Results:
    """Reads a results folder or a bundle. Raises UserError if it is neither, or is damaged."""
    return Results(Path(path), _scores_in(Path(path)))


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
    if isinstance(flags, str) or not all(isinstance(target, str | os.PathLike) for target in targets):
        raise TypeError('Give each target on its own, and the flags as a list: run(config, "a", "b", flags=["-n"])')
    if isinstance(config, Mapping):
        given = plain_config(config)
        settings = validate(given)  # before it is saved, since a mistake may be a secret in the wrong place
        file = saved_config(given)
    else:
        settings, file = validate(read_config(Path(config)), str(config)), readable_config(Path(config))
    earlier_run = settings.run_state().version
    run_to_end([*targets, "--configfile", file, "--cores", str(cores or "all"), *QUIET, *flags], quiet)
    has_run = settings.run_state().version != earlier_run  # a dry run has not
    return Results(Path(settings.results), _scores_of_last_run(settings) if has_run else [])


def _scores_in(path: Path) -> list[BenchmarkScores]:
    """The scores in a results folder or a bundle. Outdated ones are left out, with a warning."""
    if is_bundle(path):
        with open_bundle(path) as bundle:
            return [BenchmarkScores(own.benchmark, own.ranked, bundle.layout) for own in bundle.results if own.ranked]
    listed = {target: _current_generators(path, target) for target in BENCHMARKS}
    outdated = outdated_scores(path)
    current = {
        target: [name for name in names if f"{target}/{name}" not in outdated] for target, names in listed.items()
    }
    failure = f"A run in {path} failed or did not finish"
    if outdated:
        failure += f", so these scores are outdated or missing, and are left out: {some_of(sorted(outdated))}"
        if not any(current.values()):
            raise UserError(f"{failure}. Run the workflow again.")
        warnings.warn(f"{failure}.", stacklevel=3)
    elif not any(current.values()):
        raise UserError(
            f"{path} holds no scorecard, and is no bundle. Name the folder that a config's `results` names."
        )
    elif is_unfinished(path):
        warnings.warn(f"{failure}, so its scores may be those of an earlier run.", stacklevel=3)
    return [_read_folder(path, target, names, _layout_in(path, target)) for target, names in current.items() if names]


def _scores_of_last_run(settings: Settings) -> list[BenchmarkScores]:
    """Of the generators whose scorecards its targets covered."""
    covered = {os.path.realpath(path) for path in settings.run_state().outputs if path.name == SCORECARD}
    results, scores = Path(settings.results), []
    for target, benchmark in BENCHMARKS.items():
        folder = results / target
        names = [name for name in _with_scorecards(folder) if os.path.realpath(folder / name / SCORECARD) in covered]
        if names:
            ranked = [name for name in names if not benchmark.is_unranked(name)]
            scores.append(_read_folder(results, target, ranked or names, settings.layout()))
    return scores


def _layout_in(results: Path, target: str) -> Layout:
    """That of the leaderboard, from its receipt. It says at which step each model is compared."""
    receipt = read_receipt(Job([f"{results}/logs/leaderboard/{target}.log"], [], [], {}))
    rows = receipt.params.get("rows") if receipt else None
    return validated(Layout, {"rows": rows}, f"The receipt of {results / target}/leaderboard.csv")


def _current_generators(results: Path, target: str) -> list[str]:
    """Those of the leaderboard, since a folder also keeps the results of earlier configs."""
    folder = results / target
    present = [name for name in _with_scorecards(folder) if not BENCHMARKS[target].is_unranked(name)]
    leaderboard = folder / "leaderboard.csv"
    if not leaderboard.exists():
        return present
    ranked = [row["Model"] for row in read_csv(leaderboard)]
    if is_unfinished(results):  # that run scored these, and did not get as far as the leaderboard
        written = leaderboard.stat().st_mtime_ns
        ranked += [name for name in present if name not in ranked and _scored_at(folder / name) > written]
    others = [name for name in present if name not in ranked]
    if others:
        warnings.warn(f"Left out, since {leaderboard} does not list them: {some_of(others)}.", stacklevel=4)
    return ranked


def _scored_at(generator_folder: Path) -> int:
    return (generator_folder / SCORECARD).stat().st_mtime_ns


def _with_scorecards(folder: Path) -> list[str]:
    return sorted((path.parent.name for path in folder.glob(f"[!.]*/{SCORECARD}")), key=natural_key)


def _read_folder(results: Path, target: str, generators: Sequence[str], layout: Layout) -> BenchmarkScores:
    folder, entries = results / target, []
    for generator in generators:
        try:
            entries += read_entries([folder / generator / SCORECARD], [folder / generator / SAMPLES])
        except (OSError, ValueError, KeyError, AttributeError) as error:
            raise UserError(
                f"{folder / generator}: its scores cannot be read ({error}). Run the workflow again."
            ) from None
    return BenchmarkScores(BENCHMARKS[target], entries, layout, JudgeRecords.by_owner(folder))
