"""Reads back what the trackers were given, and stands in for a Weights & Biases server on loopback."""

import gzip
import json
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer
from wandb.proto.wandb_internal_pb2 import Record

from harness import read_rows

BLOCK, HEADER = 32768, 7  # of a .wandb file, which is a LevelDB log


def points_of(models_file, model, target):
    """What a tracker should show: the step, tag and value of each point."""
    return sorted(
        (int(row["step"] or 0), f"{target}/{row['metric']}{suffix}", float(row[column]))
        for row in read_rows(models_file)
        for column, suffix in (("mean", ""), ("low", "/low"), ("high", "/high"))
        if row["model"] == model and row[column]
    )


def tensorboard_points(folder):
    """By run, as TensorBoard's own reader finds them. It is told to hide no duplicate."""
    reader = EventMultiplexer(purge_orphaned_data=False).AddRunsFromDirectory(str(folder)).Reload()
    return {
        run: sorted((each.step, tag, each.value) for tag in tags["scalars"] for each in reader.Scalars(run, tag))
        for run, tags in reader.Runs().items()
    }


def offline_records(file):
    data, position, parts = file.read_bytes(), HEADER, b""
    while position + HEADER <= len(data):
        if BLOCK - position % BLOCK < HEADER:
            position += BLOCK - position % BLOCK
            continue
        _, length, kind = struct.unpack_from("<IHB", data, position)
        parts += data[position + HEADER : position + HEADER + length]
        position += HEADER + length
        if kind in (1, 4):  # a whole record, or its last part
            yield Record.FromString(parts)
            parts = b""


def offline_points(folder):
    """By the name of each offline run. One that was continued is in several files."""
    names, points = {}, {}
    for file in sorted(folder.rglob("offline-run-*/*.wandb")):
        records = list(offline_records(file))
        run = next(record.run for record in records if record.HasField("run"))
        assert names.setdefault(run.display_name, run.run_id) == run.run_id
        for history in (record.history for record in records if record.HasField("history")):
            row = {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in history.item}
            points.setdefault(run.display_name, []).extend(_points(row))
    return {name: sorted(own) for name, own in points.items()}


def _points(row):
    return [(row["_step"], tag, value) for tag, value in row.items() if not tag.startswith("_")]


class WandbServer(ThreadingHTTPServer):
    """Keeps the runs' histories. Paths that end as in `refusing` get the `status`; `deleted` holds ids of runs."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.names, self.histories, self.deleted, self.bodies, self.refusing, self.status = {}, {}, set(), [], (), 503

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def points(self):
        """By the name of each run."""
        return {
            self.names[run]: sorted(point for line in lines for point in _points(json.loads(line)))
            for run, lines in self.histories.items()
            if run not in self.deleted
        }

    def answer(self, path, body):
        if path.endswith(self.refusing):
            return self.status, {"error": "out of order"}
        if path.endswith("/file_stream"):
            if chunk := body.get("files", {}).get("wandb-history.jsonl"):
                self.histories[path.split("/")[-2]][chunk["offset"] :] = chunk["content"]
            return 200, {"exitcode": None, "limits": {}}
        query, given = body.get("query", ""), body.get("variables") or {}
        run, project = given.get("name"), {"name": "p", "entity": {"name": "me"}}
        if "upsertBucket" in query:
            if run in self.deleted:
                return 409, {"errors": [{"message": f"run {run} was previously created and deleted; try a new run id"}]}
            if run:
                self.names[run] = given.get("displayName") or self.names.get(run)
            lines = self.histories.setdefault(run, []) if run else []
            bucket = {"id": run, "name": run, "project": project, "historyLineCount": len(lines)}
            return 200, {"data": {"upsertBucket": {"bucket": bucket}}}
        if "createRunFiles" in query:
            files = [{"name": name, "uploadUrl": f"{self.url}/upload/{name}"} for name in given["files"]]
            return 200, {"data": {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": files}}}
        if "RunResumeStatus" in query:
            if run in self.deleted or run not in self.histories:
                return 200, {"data": {"model": {"bucket": None}}}
            lines = self.histories[run]
            bucket = {"id": run, "name": run, "historyLineCount": len(lines), "historyTail": json.dumps(lines[-1:])}
            bucket |= {"eventsLineCount": 0, "logLineCount": 0, "eventsTail": "[]", "summaryMetrics": "{}"}
            bucket |= {"config": "{}", "wandbConfig": '{"t": {}}'}
            return 200, {"data": {"model": {"bucket": bucket}}}
        return 200, {
            "data": {"viewer": {"id": "1", "entity": "me", "username": "me", "flags": '{"code_saving_enabled": true}'}}
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        data = gzip.decompress(data) if self.headers.get("Content-Encoding") == "gzip" else data
        self.server.bodies.append(data.decode(errors="replace"))
        status, answer = self.server.answer(self.path, json.loads(data) if data.startswith(b"{") else {})
        reply = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_PUT = do_POST

    def log_message(self, *_):
        pass
