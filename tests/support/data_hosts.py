"""GitHub and Hugging Face on loopback, as far as downloads use them."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

HUB_COMMIT = "a" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server, unquote(urlsplit(self.path).path)
        if tree := re.fullmatch(r"/api/repos/(.+)/git/trees/(\w+)", path):
            files = host.github.get((tree[1], tree[2]), {})
            listed = [{"path": n, "type": "blob", "sha": _git_hash(d), "size": len(d)} for n, d in files.items()]
            return self._send(json.dumps({"tree": listed, "truncated": False}).encode())
        if raw := re.fullmatch(r"/raw/([^/]+/[^/]+)/(\w+)/(.+)", path):
            return self._send_file(raw[3], host.github[raw[1], raw[2]][raw[3]])
        if path.startswith("/api/datasets/") and host.hub is not None:
            siblings = [{"rfilename": name} for name in host.hub]
            return self._send(json.dumps({"id": "set", "sha": HUB_COMMIT, "siblings": siblings}).encode())
        if file := re.fullmatch(rf"/datasets/.+/resolve/{HUB_COMMIT}/(.+)", path):
            return self._send_file(file[1], host.hub[file[1]])
        return self._send(b"{}", 404)

    do_HEAD = do_GET

    def _send_file(self, name, data):
        start = int(re.search(r"\d+", self.headers.get("Range", "0"))[0])
        headers = {"ETag": f'"{_git_hash(data)}"', "X-Repo-Commit": HUB_COMMIT}
        if self.command == "GET":
            self.server.asked.append((name, start))
        body = self.server.damage.get(name, lambda rest: rest)(data[start:])
        self._send(body, 206 if start else 200, headers, len(data) - start)

    def _send(self, body, status=200, headers=None, length=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body) if length is None else length, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _git_hash(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class DataHosts(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.github, self.hub = {}, None  # by repository and commit, then by path; by path
        self.damage, self.asked = {}, []  # by path: what becomes of the bytes; each path with its first byte
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {"github_api": f"{self.url}/api", "github_files": f"{self.url}/raw"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()
