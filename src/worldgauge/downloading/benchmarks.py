"""Fetches all that can be fetched, and then says what could not."""

import hashlib
import os
import urllib.request
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.downloading.hub import Outcome, cause_of, fetch_from_hub
from worldgauge.errors import UserError, some_of
from worldgauge.io.outputs import replacing
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings

# MERGED: Files of a GitHub repository at one commit, each checked against its pinned checksum.
TIMEOUT_SECONDS = 60
TRIES = 3


def fetch_from_github(files: GitHubFiles, host: str, outcome: Outcome) -> None:
    # The scripts' place depends on the tables, so it is not known while one of them is missing.
    if _fetch_all(files, files.tables, host, outcome) and (root := files.place_for_scripts()):
        scripts = {root / path: path for path in [*files.repository.scripts, *files.with_scripts]}
        _fetch_all(files, {place: path for place, path in scripts.items() if place not in files.tables}, host, outcome)


def _fetch_all(files: GitHubFiles, places: Mapping[Path, str], host: str, outcome: Outcome) -> bool:
    """Returns whether all are there now."""
    name, commit = files.repository.name, files.repository.commit
    checksums = {**files.checksums, **files.repository.scripts}
    present = [place for place in places if os.path.lexists(place)]
    outcome.present += len(present)
    edited = [str(place) for place in present if not _holds(place, checksums[places[place]])]
    if edited:
        outcome.remarks.append(f"Kept, although they differ from commit {commit[:7]}: {some_of(edited)}.")
    lacking = [place for place in places if place not in present]
    progress = Progress(f"Downloading {name}", len(lacking))
    for place in lacking:
        path = quote(places[place])
        try:
            content = _download(f"{host.rstrip('/')}/{name}/{commit}/{path}", checksums[places[place]])
        except (OSError, HTTPException, ValueError) as error:
            page = f"https://github.com/{name}/tree/{commit}/{path}"
            outcome.failures.append(f"{place}: {cause_of(error)}. It is at {page}")
            if isinstance(error, OSError) and not isinstance(error, HTTPError):
                outcome.failures.append(f"Any further file of {name}, since `download.github_files` does not answer.")
                break
        else:
            with replacing(place) as scratch:
                scratch.write_bytes(content)
            outcome.fetched += 1
        progress.advance()
    return all(os.path.lexists(place) for place in lacking)


def _download(url: str, checksum: str, tries: int = TRIES) -> bytes:
    """The largest file has a few megabytes, so a broken download just starts again."""
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read()
        if _checksum(content) != checksum:
            raise ValueError("what arrived is not the file of that commit")
    except (OSError, HTTPException, ValueError):
        if tries == 1:
            raise
        return _download(url, checksum, tries - 1)
    return content


def _holds(place: Path, checksum: str) -> bool:
    return place.is_file() and _checksum(place.read_bytes()) == checksum


def _checksum(content: bytes) -> str:
    """Git on Windows changes line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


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
        lines.append(f"{benchmark.metric_set.name}: {outcome.fetched} file(s) fetched, {outcome.present} already there")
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
