"""Runs the real workflow on small inputs."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared" / "data"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real sample data is not beside this checkout")


class Project:
    """A user's working folder, with a config. The audit, which scripted judges fail, runs only if that says so."""

    def __init__(self, folder, config, home=ROOT, env=None):
        self.folder, self.config, self.home, self.env = folder, config, home, env or {}

    @property
    def results(self):
        return self.folder / self.config.get("results", "results")

    def start(self, *arguments):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "my.yaml").write_text(json.dumps({"audit": False} | self.config))
        command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", self.home / "Snakefile"]
        return subprocess.Popen(
            [*command, "--cores", "2", "--configfile", "my.yaml"],
            cwd=self.folder,
            env={**os.environ, **self.env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, fails=False):
        process = self.start(*arguments)
        try:
            output, _ = process.communicate(timeout=840)
        finally:
            if process.poll() is None:
                kill(process)
        assert bool(process.returncode) == fails, output
        return output

    def kill_when(self, condition, *arguments):
        process = self.start(*arguments)
        while not condition():
            assert process.poll() is None, "the run ended before it could be killed:\n" + process.stdout.read()
            time.sleep(0.01)
        kill(process)

    def card(self, generator, target="memobench"):
        return json.loads((self.results / target / generator / "scorecard.json").read_text())

    def scores(self, generator, target="memobench"):
        return self.card(generator, target)["metrics"]["leaderboard"]

    def rows(self, path, key="id"):
        return {row[key]: row for row in read_rows(self.results / path)}

    def stored(self, kind):
        """Each entry of the store, with the time at which it was written."""
        return {path: path.stat().st_mtime_ns for path in (self.results / "cache" / kind).glob("*/[0-9a-f]*.json")}


def copy_of_checkout(folder):
    """A clone to edit."""
    for name in ("src", "scripts", "rules", "envs", "config", "profiles", "captions"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def kill(process):
    with suppress(ProcessLookupError):  # it has just ended by itself
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
