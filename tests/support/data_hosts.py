"""GitHub's files and Hugging Face on loopback, as far as downloads use them."""

import hashlib
import io
import json
import re
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from worldgauge.benchmarks.config import validate
from worldgauge.downloading.benchmarks import fetch_data

PAGE = 5  # files in a page of the hub's listing, and in all of its `siblings`
LARGE = (".mp4", ".png", ".jpg", ".zip")  # the hub keeps these in Git LFS, and lists another kind of hash


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, url = self.server, urlsplit(self.path)
        path = unquote(url.path)
        host.requests.append(path)
        if (raw := re.fullmatch(r"/raw/([^/]+/[^/]+)/(\w+)/(.+)", path)) and raw.groups() in host.github:
            return self._send_file(raw[3], host.github[raw.groups()])
        hub = re.fullmatch(r"(?:/api|/datasets|/models)*/([^/]+/[^/]+)(?:/(revision|tree|resolve)/(\w+)/?(.*))?", path)
        if not hub or hub[1] not in host.hub:
            return self._send(b"{}", 404)
        files, commit = host.hub[hub[1]], host.newest if hub[3] in (None, "main") else hub[3]
        if hub[2] == "resolve":
            return self._send_file(hub[4], files[hub[4]], {"X-Repo-Commit": commit})
        if hub[2] == "tree":
            start = int(parse_qs(url.query).get("cursor", ["0"])[0])
            listed = [_listed(name, files[name]) for name in list(files)[start : start + host.page]]
            more = {"Link": f'<{host.url}{url.path}?cursor={start + host.page}>; rel="next"'}
            folder = {"type": "directory", "path": f"folder{start}", "oid": "0" * 40}
            return self._send(
                json.dumps([folder, *listed]).encode(), 200, more if start + host.page < len(files) else {}
            )
        siblings = [{"rfilename": name} for name in files][: host.page]
        return self._send(json.dumps({"id": hub[1], "sha": commit, "siblings": siblings}).encode())

    do_HEAD = do_GET

    def _send_file(self, name, data, headers=None):
        headers = {"ETag": f'"{_git_hash(data)}"', "Content-Length": len(data), **(headers or {})}
        if self.command == "GET":
            self.server.sent.append(name)
        self._send(self.server.damage.get(name, lambda whole: whole)(data), 200, headers)

    def _send(self, body, status=200, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _git_hash(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _listed(name, data):
    entry = {"type": "file", "path": name, "size": len(data), "oid": _git_hash(data)}
    lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 130}
    return entry | {"oid": _git_hash(b"a pointer"), "lfs": lfs} if name.endswith(LARGE) else entry


class DataHosts(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.github, self.hub = {}, {}  # by repository, commit and path; by data set or model, then by path
        self.damage = {}  # by path: what becomes of the bytes
        self.requests, self.sent = [], []  # the path of every address; the names of the files that were sent
        self.newest, self.page = "a" * 40, PAGE
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {"github_files": f"{self.url}/raw"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()

    def publish(self, target, contents, pin):
        """Serves every pinned file of a benchmark, with the given content or else its path.

        `pin(checksums, path, checksum)` is to make the product expect it: `monkeypatch.setitem` does so in process.
        """
        downloads = import_module(f"worldgauge.benchmarks.{target}.sources")
        repository = downloads.REPOSITORY
        for checksums in (downloads.CHECKSUMS, repository.scripts):
            for path in list(checksums):
                content = contents.get(path, f"{path}\n".encode())
                self.github[repository.name, repository.commit, path] = content
                pin(checksums, path, hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest())

    def fetch(self, **config):
        """The `data` target, in this process."""
        return fetch_data(validate({"download": self.settings} | config))


@contextmanager
def hosts_in_process(folder, monkeypatch):
    """The hub's library reads its environment once, at import."""
    from huggingface_hub import constants

    (folder / "work").mkdir()
    monkeypatch.chdir(folder / "work")
    with DataHosts() as hosts:
        for name, value in {
            "HUGGINGFACE_CO_URL_TEMPLATE": hosts.url + "/{repo_id}/resolve/{revision}/{filename}",
            "ENDPOINT": hosts.url,
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_CACHE": str(folder / "cache"),
        }.items():
            monkeypatch.setattr(constants, name, value)
        yield hosts


def write_files(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()
