"""Fetches all that can be fetched, and then says what could not."""

from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.downloading.github import fetch_from_github
from worldgauge.downloading.hub import fetch_from_hub
from worldgauge.downloading.outcome import Outcome
from worldgauge.errors import UserError
from worldgauge.settings.root import Settings

MOST_FAILURES = 6
NO_PLACES = (
    "The config names no place for any benchmark's data. Give one in its section, as in the config that "
    "`worldgauge init` writes."
)


def fetch_data(settings: Settings) -> str:
    """Returns an account of it, which is an error if anything failed."""
    if settings.example:
        raise UserError("The example renders its own data. For a benchmark's, give a config with --configfile.")
    lines, has_failed = [], False
    for benchmark in BENCHMARKS.values():
        downloads = benchmark.downloads(settings)
        if downloads is None:
            continue
        outcome = _fetch(settings, downloads)
        has_failed |= bool(outcome.failures)
        failures = outcome.failures[:MOST_FAILURES]
        if len(outcome.failures) > MOST_FAILURES:
            failures.append(f"and {len(outcome.failures) - MOST_FAILURES} more")
        lines.append(f"{benchmark.scheme.name}: {outcome.fetched} file(s) fetched, {outcome.present} already there")
        lines += [f"  {remark}" for remark in outcome.remarks]
        lines += [f"  Not fetched: {text}" for text in [*failures, *downloads.elsewhere]]
    if not lines:
        raise UserError(NO_PLACES)
    if has_failed:
        raise UserError("\n".join(["Some of the data is still missing. The next run goes on from here.", *lines]))
    return "\n".join(lines)


def _fetch(settings: Settings, downloads: Downloads) -> Outcome:
    outcome = Outcome()
    if downloads.obstacle:
        outcome.failures.append(downloads.obstacle)
    if downloads.github:
        fetch_from_github(downloads.github, settings.download.github_files, outcome)
    for data_set in downloads.hub:
        fetch_from_hub(data_set, outcome)
    return outcome
