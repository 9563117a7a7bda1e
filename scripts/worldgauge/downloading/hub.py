"""A Hugging Face data set, at one revision."""

import os
import shutil
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worldgauge.benchmarks.downloads import HubDataSet
from worldgauge.downloading.outcome import Outcome, cause_of, is_plain
from worldgauge.errors import some_of
from worldgauge.hashing import digest
from worldgauge.outputs import write_text
from worldgauge.progress import Progress

WORK_FOLDER = ".download"
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
NOT_DATA = (".gitattributes", "README.md")
CONNECTIONS = 8


def fetch_from_hub(data_set: HubDataSet, outcome: Outcome) -> None:
    from huggingface_hub import HfApi
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    page = f"https://huggingface.co/datasets/{data_set.name}"
    # A run that goes on from an earlier one must not mix two revisions.
    pin = data_set.destination / WORK_FOLDER / "revision"
    pinned = pin.read_text().strip() if pin.exists() else None
    try:
        listed = HfApi().dataset_info(data_set.name, revision=data_set.revision or pinned)
    except Exception as error:  # each HTTP stack has its own family of errors
        outcome.failures.append(f"The data set {data_set.name} cannot be listed ({cause_of(error)}). It is at {page}")
        return
    commit = str(listed.sha)
    if pinned and pinned != commit:
        outcome.failures.append(f"{data_set.destination} holds revision {pinned}. Fetch {commit} into another folder.")
        return
    write_text(pin, commit)
    outcome.remarks.append(f"{data_set.name} is at revision {commit}.")
    names = [file.rfilename for file in listed.siblings or [] if file.rfilename not in NOT_DATA]
    lacking = [name for name in names if is_plain(name) and not _is_present(data_set, name)]
    outcome.present += len(names) - len(lacking)
    progress = Progress(f"Downloading {data_set.name}", len(lacking))

    def fetch(name: str) -> str:
        try:
            _download(data_set, commit, name)
        except Exception as error:
            return f"{name} ({cause_of(error)})"
        finally:
            progress.advance()
        return ""

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        failed = [problem for problem in pool.map(fetch, lacking) if problem]
    outcome.fetched += len(lacking) - len(failed)
    absent = [pattern for pattern in data_set.needed if not any(data_set.destination.glob(pattern))]
    if failed:
        outcome.failures.append(f"{some_of(failed, 3)}. They are at {page}")
    elif absent:
        outcome.failures.append(
            f"{data_set.destination} lacks {' and '.join(absent)}, so the data set is packed in a way that is not "
            f"known here. Arrange it by hand, as {page} describes."
        )


def _place_of(data_set: HubDataSet, name: str) -> Path:
    return data_set.destination / name.removeprefix("./").removeprefix("data/")


def _unpacked_mark(data_set: HubDataSet, name: str) -> Path:
    return data_set.destination / WORK_FOLDER / f"{digest(name)[:16]}.unpacked"


def _is_present(data_set: HubDataSet, name: str) -> bool:
    return _place_of(data_set, name).exists() or _unpacked_mark(data_set, name).exists()


def _download(data_set: HubDataSet, commit: str, name: str) -> None:
    from huggingface_hub import hf_hub_download

    work = data_set.destination / WORK_FOLDER
    file = Path(hf_hub_download(data_set.name, name, repo_type="dataset", revision=commit, local_dir=work / "files"))
    if not name.endswith(ARCHIVE_SUFFIXES):
        _move(file, _place_of(data_set, name))
        return
    unpacked = work / digest(name)[:16]
    _unpack(file, unpacked)
    # An archive's paths start beside it, unless they name the data set's own top folders.
    tops = {"data", *(pattern.partition("/")[0] for pattern in data_set.needed)}
    for member in [path for path in unpacked.rglob("*") if path.is_file()]:
        inner = member.relative_to(unpacked)
        _move(member, _place_of(data_set, (inner if inner.parts[0] in tops else Path(name).parent / inner).as_posix()))
    _unpacked_mark(data_set, name).touch()
    shutil.rmtree(unpacked)
    file.unlink()


def _unpack(archive: Path, folder: Path) -> None:
    """Neither reader writes outside the folder."""
    folder.mkdir(exist_ok=True)
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder)
    else:
        with tarfile.open(archive) as tarred:
            tarred.extractall(folder, filter="data")


def _move(file: Path, destination: Path) -> None:
    """A file that is already there is the user's."""
    if not destination.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        os.replace(file, destination)
