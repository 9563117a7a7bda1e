"""One revision of a Hugging Face data set: its files, each checked against the hash in the hub's listing."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worldgauge.downloading.outcome import cause_of, is_plain
from worldgauge.errors import UserError, some_of
from worldgauge.hashing import file_digest
from worldgauge.progress import Progress, announcements

CONNECTIONS = 8


class HubRevision:
    def __init__(self, name: str, revision: str | None, folder: Path) -> None:
        """Downloads go to `folder`, under their names."""
        from huggingface_hub import HfApi, RepoFile
        from huggingface_hub.utils import disable_progress_bars

        disable_progress_bars()  # they would fill a log, and draw over the status line
        self._api, self._name, self.folder = HfApi(), name, folder
        try:
            self.commit = str(self._api.dataset_info(name, revision=revision, expand=["sha"]).sha)
            # This listing comes in pages, whereas the `siblings` of `dataset_info` can be cut short.
            tree = list(self._api.list_repo_tree(name, repo_type="dataset", revision=self.commit, recursive=True))
        except Exception as error:  # each HTTP stack has its own family of errors
            raise UserError(f"it cannot be listed ({_explain(error)}).") from None
        self.files = {file.path: file for file in tree if isinstance(file, RepoFile) and is_plain(file.path)}

    def download(self, names: Sequence[str], on_arrival: Callable[[str], None]) -> None:
        """Says the size first. Tries every file before it gives up on any."""
        if not names:
            return
        size = _in_words(sum(self.files[name].size for name in names))
        announcements.info("Downloading %d file(s) of %s: %s", len(names), self._name, size)
        progress = Progress(f"Downloading {self._name} ({size})", len(names))

        def problem_with(name: str) -> str:
            try:
                self._download(name)
                on_arrival(name)
            except Exception as error:
                return f"{name} ({_explain(error)})"
            finally:
                progress.advance()
            return ""

        with ThreadPoolExecutor(CONNECTIONS) as pool:
            problems = [problem for problem in pool.map(problem_with, names) if problem]
        if problems:
            raise UserError(f"{some_of(problems, 3)}.")

    def _download(self, name: str) -> None:
        # The library checks only the size. The second try passes over any copy in its own cache.
        for is_forced in (False, True):
            self._api.hf_hub_download(
                self._name,
                name,
                repo_type="dataset",
                revision=self.commit,
                local_dir=self.folder,
                force_download=is_forced,
            )
            if self._is_as_listed(name):
                return
            (self.folder / name).unlink()
        raise ValueError("what arrived does not have the listed checksum")

    def _is_as_listed(self, name: str) -> bool:
        listed, file = self.files[name], self.folder / name
        if listed.lfs:
            return file_digest(file) == listed.lfs.sha256
        blob = b"blob %d\0" % listed.size + file.read_bytes()  # as git hashes it; such a file is small
        return listed.blob_id in (hashlib.sha1(blob).hexdigest(), hashlib.sha256(blob).hexdigest())


def _explain(error: Exception) -> str:
    cause = cause_of(error)
    if cause in ("HTTP 401", "HTTP 403"):
        return f"{cause}: if it is gated, ask for access on its page, then run `hf auth login`"
    return cause


def _in_words(size: int) -> str:
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{size / scale:.1f} {unit}"
