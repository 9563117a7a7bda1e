"""The `data` target: fetches the benchmarks' public files into the places that the config names.

Tables and scripts come from GitHub at a pinned commit, and media from Hugging Face. A file that is already there is the
user's, and is never replaced. One failure does not stop the rest: the run fetches all that it can, and then says what
it could not.
"""

import hashlib
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from urllib.parse import quote

import requests

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.downloading.hub import DownloadSummary, fetch_from_hub
from worldgauge.errors import UserError, some_of
from worldgauge.io.download import WrongChecksum, cause_of, download
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings

MOST_FAILURES = 6  # that are listed for one benchmark
NO_PLACES = (
    "The config names no place for any benchmark's data. Give one in its section, as in the config that "
    "`worldgauge init` writes."
)


def fetch_data(settings: Settings) -> str:
    """Returns a summary for the user. If anything failed, the summary is raised as a UserError instead."""
    if settings.example:
        raise UserError("The example renders its own data. For a benchmark's, give a config with --configfile.")
    lines, has_failed = [], False
    for benchmark in BENCHMARKS.values():
        downloads = benchmark.downloads(settings)
        if downloads is None:
            continue
        summary = _fetch_benchmark(settings, downloads)
        has_failed |= bool(summary.failures)
        failures = summary.failures[:MOST_FAILURES]
        if len(summary.failures) > MOST_FAILURES:
            failures.append(f"and {len(summary.failures) - MOST_FAILURES} more")
        lines.append(f"{benchmark.metric_set.name}: {summary.fetched} file(s) fetched, {summary.present} already there")
        lines += [f"  {note}" for note in summary.notes]
        lines += [f"  Not fetched: {text}" for text in [*failures, *downloads.elsewhere]]
    if not lines:
        raise UserError(NO_PLACES)
    if has_failed:
        raise UserError("\n".join(["Some of the data is still missing. The next run goes on from here.", *lines]))
    return "\n".join(lines)


def _fetch_benchmark(settings: Settings, downloads: Downloads) -> DownloadSummary:
    summary = DownloadSummary()
    if downloads.refusal:
        summary.failures.append(downloads.refusal)
    if downloads.github:
        _fetch_from_github(downloads.github, settings.download.github_files, summary)
    for data_set in downloads.hub:
        fetch_from_hub(data_set, summary)
    return summary


def _fetch_from_github(files: GitHubFiles, host: str, summary: DownloadSummary) -> None:
    _fetch_files(files, files.tables, host, summary)
    # The scripts' place depends on the tables, so it is not known while one of them is missing.
    if all(map(os.path.lexists, files.tables)) and (root := files.place_for_scripts()):
        paths = [*files.repository.scripts, *files.with_scripts]
        _fetch_files(files, {root / path: path for path in paths if root / path not in files.tables}, host, summary)


def _fetch_files(files: GitHubFiles, places: Mapping[Path, str], host: str, summary: DownloadSummary) -> None:
    """`places` gives the path in the repository of the file that belongs in each place."""
    name, commit = files.repository.name, files.repository.commit
    checksums = {**files.checksums, **files.repository.scripts}
    present = [place for place in places if os.path.lexists(place)]
    summary.present += len(present)
    edited = [str(place) for place in present if not _has_checksum(checksums[places[place]], place)]
    if edited:
        summary.notes.append(f"Kept, although they differ from commit {commit[:7]}: {some_of(edited)}.")
    missing = {place: path for place, path in places.items() if place not in present}
    progress = Progress(f"Downloading {name}", len(missing))
    for place, path in missing.items():
        url = f"{host.rstrip('/')}/{name}/{commit}/{quote(path)}"
        try:
            download(url, place, partial(_has_checksum, checksums[path]))
            summary.fetched += 1
        except (requests.RequestException, WrongChecksum) as error:
            page = f"https://github.com/{name}/tree/{commit}/{quote(path)}"
            summary.failures.append(f"{place}: {cause_of(error)}. It is at {page}")
            if isinstance(error, requests.ConnectionError | requests.Timeout):
                summary.failures.append(
                    f"The other files of {name}, since the host in `download.github_files` does not answer."
                )
                return
        progress.advance()


def _has_checksum(checksum: str, file: Path) -> bool:
    """Whatever its line ends, since Git on Windows changes them."""
    return file.is_file() and hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == checksum
