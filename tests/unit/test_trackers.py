"""The trackers show the values of models.csv, each once, whatever has changed since the last run."""

import shutil
import sys

import numpy as np
import pytest

from scores import computed, entry_of
from tracker_readers import WandbServer, offline_points, points_of, tensorboard_points
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience.metrics import RATED
from worldgauge.errors import MachineFault, UserError
from worldgauge.leaderboard.model_scores import ModelFiles, write_model_scores
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import Layout
from worldgauge.trackers.sending import lost_files, require_libraries, send_scores

KEY = "a1b2c3d4e5" * 4
METRICS = {"memobench": "gt_all_psnr", "videoscience": RATED[0]}
ODD = "ours $(x) {1} *"


class Training:
    """A working folder in which scores arrive."""

    def __init__(self, folder):
        self.folder, self.trackers = folder, {}

    def send(self, runs, target="memobench"):
        """`runs` are each a model, a step and a seed. Returns what the run would say, and whether to try again."""
        metric_set, entries = BENCHMARKS[target].metric_set, []
        for model, step, seed in runs:
            values = np.random.default_rng([len(model), step or 0, seed]).uniform(1, 4, 12)
            name, variant = f"{model}-{step}-{seed}", Variant(model=model, step=step, seed=seed)
            entries.append(entry_of(self.folder, metric_set, name, computed({METRICS[target]: values}), variant))
        files = ModelFiles(
            *(self.folder / target / name for name in ("models.csv", "pairs.csv", "models.txt", "steps.csv"))
        )
        write_model_scores(metric_set, entries, Layout(), files)
        summary, faults = self.folder / f"results/trackers/{target}.txt", len(MachineFault.causes)
        send_scores(validate({"trackers": self.trackers}), target, files.scores, self.folder / "written", summary)
        return summary.read_text(), len(MachineFault.causes) > faults

    def points(self, model="m", target="memobench"):
        return points_of(self.folder / target / "models.csv", model, target)

    def as_float32(self, *which):
        return [(step, tag, float(np.float32(value))) for step, tag, value in self.points(*which)]


def steps(*numbers):
    return [("m", step, 1) for step in numbers]


@pytest.fixture
def training(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WANDB_MODE", "offline")
    for name in ("WANDB_DIR", "WANDB_API_KEY", "WANDB_BASE_URL", "WANDB_ENTITY"):
        monkeypatch.delenv(name, raising=False)
    return Training(tmp_path)


@pytest.fixture
def wandb_server(training, monkeypatch):
    training.trackers = {"wandb": "me/p"}
    with WandbServer() as server:
        for name, value in {"MODE": "online", "BASE_URL": server.url, "API_KEY": KEY, "INIT_TIMEOUT": "5"}.items():
            monkeypatch.setenv(f"WANDB_{name}", value)
        yield server


def test_both_show_each_point_once_as_steps_and_seeds_arrive(training):
    training.trackers = {"tensorboard": "tb", "wandb": "p"}
    first = steps(0, 20, 30)
    history = [
        (first, ""),
        (first, ""),
        (first + steps(40), ""),
        (first + steps(40, 10), " (v2)"),  # an earlier step arrives late
        (first + steps(40, 10) + [("m", 40, 2)], " (v3)"),  # a second seed changes a value
        (steps(0), " (v4)"),
    ]
    for runs, version in history:
        said, is_due_again = training.send(runs)
        assert not is_due_again and "Warning" not in said and "`wandb sync`" in said
        assert {tag for _, tag, _ in training.points()} >= {f"memobench/gt_all_psnr{end}" for end in ("", "/low")}
        assert tensorboard_points("tb") == {"worldgauge/m/memobench": training.as_float32()}
        assert offline_points(training.folder)[f"m on memobench{version}"] == training.points()
    assert len(list(training.folder.rglob("offline-run-*"))) == len(history) - 1


def test_each_model_and_benchmark_has_its_own_run(training):
    training.trackers = {"tensorboard": "tb", "wandb": "p"}
    for target in METRICS:
        training.send([*steps(1, 2), (ODD, None, 1)], target)
    runs = [(model, target) for model in ("m", ODD) for target in METRICS]
    assert tensorboard_points("tb") == {"worldgauge/{}/{}".format(*run): training.as_float32(*run) for run in runs}
    assert offline_points(training.folder) == {"{} on {}".format(*run): training.points(*run) for run in runs}
    assert {step for step, _, _ in training.points(ODD)} == {0}


def test_the_training_jobs_event_files_are_left_alone_and_lost_ones_come_back(training):
    training.trackers, folder = {"tensorboard": "tb"}, training.folder / "tb"
    theirs = [folder / place / "events.out.tfevents.1.node" for place in ("", "m", "worldgauge/m/memobench")]
    for file in theirs:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"theirs")
    times = [file.stat().st_mtime_ns for file in theirs]
    for runs in (steps(2), steps(1, 2)):
        training.send(runs)
    assert [(file.read_bytes(), file.stat().st_mtime_ns) for file in theirs] == [(b"theirs", time) for time in times]
    assert lost_files(training.folder / "written") == []
    shutil.rmtree(folder)
    assert lost_files(training.folder / "written")
    training.send(steps(1, 2))
    assert tensorboard_points("tb") == {"worldgauge/m/memobench": training.as_float32()}
    [file] = folder.rglob("events.*")
    shutil.copy(file, file.with_name("events.out.tfevents.0.worldgauge"))  # as a kill can leave it
    training.send(steps(1, 2))
    assert tensorboard_points("tb") == {"worldgauge/m/memobench": training.as_float32()}


def test_one_tracker_that_fails_does_not_stop_the_other(training):
    training.trackers = {"tensorboard": "tb", "wandb": "p"}
    (training.folder / "tb").write_text("a file")
    said, is_due_again = training.send(steps(1))
    assert is_due_again and "Warning: TensorBoard did not get the scores of memobench" in said
    assert offline_points(training.folder) == {"m on memobench": training.points()}


def test_what_a_server_missed_is_sent_by_the_next_run(training, wandb_server, monkeypatch):
    monkeypatch.setenv("WANDB_FINISH_TIMEOUT", "1")
    runs = []
    for step, (path, status) in enumerate([("graphql", 401), ("file_stream", 503), ("file_stream", 403)]):
        runs += steps(step)
        wandb_server.refusing, wandb_server.status = (path,), status
        said, is_due_again = training.send(runs)
        assert is_due_again and "Warning: Weights & Biases did not get" in said
        wandb_server.refusing = ()
        assert training.send(runs) == ("Weights & Biases: the scores of memobench are in the project me/p.\n", False)
        assert wandb_server.points == {"m on memobench": training.points()}
    wandb_server.bodies.clear()
    assert not training.send(runs)[1] and wandb_server.bodies == []


def test_a_run_that_the_user_deleted_is_begun_again(training, wandb_server, monkeypatch):
    monkeypatch.setenv("WANDB_INIT_TIMEOUT", "2")
    training.send(steps(1))
    wandb_server.deleted |= set(wandb_server.histories)
    assert not training.send(steps(1, 2))[1] and wandb_server.points == {"m on memobench": training.points()}


def test_nothing_of_the_training_job_or_the_key_goes_along(training, wandb_server, monkeypatch):
    for name in ("RUN_ID", "SWEEP_ID", "NAME", "PROJECT", "RUN_GROUP", "NOTES", "TAGS", "SERVICE", "HOST"):
        monkeypatch.setenv(f"WANDB_{name}", "theirs")
    monkeypatch.setenv("WANDB_SAVE_CODE", "true")
    monkeypatch.setenv("WANDB_DIR", str(training.folder))
    (training.folder / "config-defaults.yaml").write_text("lr: {value: theirs}")
    assert not training.send(steps(1))[1] and wandb_server.points == {"m on memobench": training.points()}
    sent = "".join(wandb_server.bodies)
    for private in ("theirs", str(training.folder), "wandb-metadata", "requirements.txt", "output.log", "code/"):
        assert private not in sent
    files = [path for path in training.folder.rglob("*") if path.is_file()]
    assert any(path.suffix == ".wandb" for path in files) and not (training.folder / "wandb").exists()
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_without_a_key_nothing_waits_for_one(training, wandb_server, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY")
    said, is_due_again = training.send(steps(1))
    assert is_due_again and "Run `wandb login`, or set WANDB_API_KEY." in said


def test_a_missing_library_is_named_with_its_install_command(tmp_path, monkeypatch):
    trackers = validate({"trackers": {"wandb": "p"}}).trackers
    require_libraries(trackers)
    (tmp_path / "wandb").mkdir()  # a training job's logs
    with monkeypatch.context() as patch, pytest.raises(UserError, match=r'pip install "worldgauge\[wandb\]"'):
        patch.setattr("sys.path", [str(tmp_path)])
        patch.delitem(sys.modules, "wandb")
        require_libraries(trackers)


@pytest.mark.parametrize("given", [{"tensorboard": "s3://bucket/tb"}, {"wandb": "a/b/c"}, {"wandb": "what?"}])
def test_an_address_or_an_impossible_project_is_refused(given):
    with pytest.raises(UserError, match=f"trackers.{next(iter(given))}: expected"):
        validate({"trackers": given})
