"""What a run says at its end, below Snakemake's own account."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import get_args

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.errors import some_of
from worldgauge.media.clip_files import entries
from worldgauge.ownership import unfinished
from worldgauge.ownership.own_files import OwnFiles, name_in
from worldgauge.report.author_notes import notes_for_the_author
from worldgauge.settings.generators import RESERVED_NAMES
from worldgauge.settings.judge import Role
from worldgauge.workflow.paths import real_path
from worldgauge.workflow.project import Project
from worldgauge.workflow.start import holds_results

# Each publication's folder, and the file that is made last in it.
PUBLICATIONS = {"tables": "contents.txt", "report": "index.html"}
SUMMARIES = ("summary.txt", "people.txt")


def why_no_verdicts(project: Project, outputs: Collection[Path]) -> str:
    """Asked at the end of a run, since the refused clips of one generator among others are only unscored."""
    for each, role in product(project.with_judge, get_args(Role)):
        paths = [
            real_path(project.results / each.target / folder / role).absolute()
            for folder in each.folders(each.clip_owners)
        ]
        folders = [JudgeFolder(path) for path in paths if path in outputs]
        reasons = [folder.description.why_no_verdict for folder in folders if folder.description.items]
        if reasons and all(reasons):
            is_embedded = project.settings.judged_by(role).judge_of(each.target).is_embedded
            mending = "change its settings" if is_embedded else f"mend this one and set a new {role}.server_name"
            return (
                f"no item of {each.target} got a verdict. For the last, {reasons[-1]}. The replies are in "
                f"{folders[-1].path}. Name another `{role}`, or {mending}."
            )
    return ""


def after_success(project: Project, outputs: Collection[Path], remade: Collection[Path]) -> None:
    """`outputs` are all the files that the run's targets cover, by their absolute paths."""
    results = real_path(project.results).absolute()
    unfinished.note_outdated(results, current=outputs)
    unfinished.mark_finished(results)
    own = OwnFiles(Path(project.settings.results))
    scored = [each.target for each in project.configured if _has_any(outputs, results / each.target)]
    for each in project.configured:
        check = results / each.target / "check.txt"
        if each.target not in scored and check in outputs and check not in remade:
            _show(check)  # its job shows it when it runs
        only_compares_judges = each.target in project.comparisons and not each.generators
        for name in [*SUMMARIES, "models.txt"]:
            if results / each.target / name in outputs and not only_compares_judges:
                _show(results / each.target / name)
    for compared in project.comparisons.values():
        if real_path(compared.summary).absolute() in outputs:
            _show(compared.summary)
            print(f"Their table: {real_path(compared.table_files[1])}", file=sys.stderr)
        elif (check := real_path(compared.check).absolute()) in outputs and check not in remade:
            _show(check)
    for each in project.with_cases:
        if results / "inputs" / f"{each.target}.txt" in outputs:
            _show(results / "inputs" / f"{each.target}.txt")
    for target in project.benchmarks:
        corrected = results / "spot_check" / target / "corrected.txt"
        sample = corrected if corrected in outputs else corrected.with_name("sample.txt")
        for summary in (results / "second_judge" / target / "summary.txt", sample):
            if summary in outputs:
                _show(summary)
    if results / "audit/audit.txt" in outputs:
        _show(results / "audit/audit.txt")
    for target in scored:
        if results / "trackers" / f"{target}.txt" in outputs:
            _show(results / "trackers" / f"{target}.txt")
    if results / "tables/contents.txt" in outputs and (notes := notes_for_the_author(results / "tables")):
        print(f"\n{notes}", file=sys.stderr)
    _show_warnings(project)
    if results / "bundle.zip" in outputs:
        print(f"Bundle: {project.settings.results}/bundle.zip", file=sys.stderr)
    published = [name for name, last_file in PUBLICATIONS.items() if results / name / last_file in outputs]
    for name in published:
        remove_unlisted(own, name, outputs)
        shown = "tables/" if name == "tables" else "report/index.html"
        print(f"{name.title()}: {project.settings.results}/{shown}", file=sys.stderr)
    if scored:
        _name_leftovers(project, own, scored, outputs)
        _name_outdated_publications(own, scored, published, outputs)
    _name_outdated_leaderboards(project, outputs, remade)
    closing_words = project.settings.run_state().closing_words
    if closing_words:
        print(f"\n{closing_words}\n")


def after_failure(project: Project, remade: Collection[Path]) -> None:
    settings, state = project.settings, project.settings.run_state()
    if holds_results(Path(settings.results)):
        with suppress(OSError):  # as on a full disk. They then stay outdated
            unfinished.mark_unfinished(Path(settings.results))
            unfinished.note_outdated(Path(settings.results), current=remade)
    _show_warnings(project)
    for message in [*state.messages("failure"), *state.messages("error")]:
        print(f"\nworldgauge: {message}\n", file=sys.stderr)
    if any(Path(settings.results).glob("*/*/scorecard.json")):
        print(
            f"The run did not finish, so scores in {settings.results} may be those of an earlier run.\n",
            file=sys.stderr,
        )


def _show_warnings(project: Project) -> None:
    for text in [*project.notes, *project.settings.run_state().messages("warning")]:
        print(f"Warning: {text}\n", file=sys.stderr)


def _has_any(outputs: Collection[Path], benchmark_folder: Path) -> bool:
    return any(benchmark_folder / name in outputs for name in SUMMARIES)


def _show(path: Path) -> None:
    text = path.read_text(encoding="utf-8")
    if text:
        print(f"\n{text}", file=sys.stderr)


def remove_unlisted(own: OwnFiles, publication: str, outputs: Collection[Path]) -> None:
    """Removes the tables or pages of an earlier config, so that no paper keeps including them."""
    listed = {Path(name_in(own.folder, path)) for path in outputs}
    names = [file.relative_to(own.folder) for file in own.under(publication)]
    own.remove(own.folder / name for name in names if listed.isdisjoint([name, *name.parents]))


def _name_leftovers(project: Project, own: OwnFiles, scored: list[str], outputs: Collection[Path]) -> None:
    results = Path(project.settings.results)
    unused = [target for target, each in project.benchmarks.items() if not each.is_configured]
    leftovers = [f"{results / name}/" for name in unused if own.has_any_in(results / name)]
    current = {os.path.realpath(path) for path in outputs if path.name.endswith((".csv", ".json", ".jsonl"))}
    for target in scored:
        leftovers += _leftovers_in(own, results / target, current)
    if leftovers:
        print(f"Left from earlier runs, and not part of these results: {some_of(leftovers, 8)}\n", file=sys.stderr)


def _name_outdated_publications(
    own: OwnFiles, scored: list[str], published: list[str], outputs: Collection[Path]
) -> None:
    results, current = own.folder, {name_in(own.folder, path) for path in outputs}
    summaries = [results / target / name for target in scored for name in SUMMARIES]
    scored_at = max(path.stat().st_mtime for path in summaries if path.exists())
    for name, last_file in PUBLICATIONS.items():
        # A benchmark's target makes the table of its judges, which may be the only one.
        if name in published or current.issuperset(name_in(results, file) for file in own.under(name)):
            continue
        finished = results / name / last_file
        if not finished.exists() or finished.stat().st_mtime < scored_at:
            print(f"{results / name}/ is older than these scores; the target `{name}` renews it.\n", file=sys.stderr)


def _name_outdated_leaderboards(project: Project, outputs: Collection[Path], remade: Collection[Path]) -> None:
    for target in sorted({path.parts[-3] for path in remade if path.name == unfinished.SCORECARD}):
        leaderboard = Path(project.settings.results, target, "leaderboard.csv")
        if leaderboard.exists() and real_path(project.results / target / leaderboard.name).absolute() not in outputs:
            print(f"{leaderboard} is older than these scores; the target `{target}` renews it.\n", file=sys.stderr)


def _leftovers_in(own: OwnFiles, benchmark_folder: Path, current: set[str]) -> Iterator[str]:
    for folder in entries(benchmark_folder):
        if not folder.is_dir() or folder.name in RESERVED_NAMES:
            continue
        files = [entry.path for entry in [*entries(folder.path), *entries(f"{folder.path}/metrics")] if entry.is_file()]
        files = [path for path in files if own.has(Path(path))]
        stale = [path for path in files if os.path.realpath(path) not in current]
        if stale and len(stale) == len(files):
            yield f"{folder.path}/"
        else:
            yield from stale
