from dataclasses import asdict

from worldgauge.io.outputs import write_json
from worldgauge.progress import Count
from worldgauge.workflow.status_line import JobStatus, Status, _fitted


def test_the_time_left_covers_every_job_of_the_stage_and_only_its_own_time(tmp_path):
    def jobs(*states):
        shards = [JobStatus("features", "dinov2", state, tmp_path / f"{n}.json") for n, state in enumerate(states[1:])]
        return [JobStatus("write_manifest", "manifest", states[0], tmp_path / "none.json"), *shards]

    status = Status()
    assert status.line(jobs("running", "waiting", "waiting"), 100) == "[0/3 jobs] write manifest: 0 of 1"
    assert status.line(jobs("done", "waiting", "waiting"), 100) == "[1/3 jobs]"
    write_json(tmp_path / "0.json", asdict(Count("dinov2 features", 4, 8)))
    line = status.line(jobs("done", "running", "waiting"), 60)
    assert line == "[1/3 jobs] dinov2 features: 4 of 8, about 3 min left in this stage"


def test_a_line_fits_the_terminal_and_a_name_cannot_steer_it(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    line = _fitted("Judging \x1b[2J" + "long" * 20 + ": 4 of 8")
    assert len(line) < 40 and line.startswith("Judging ?[2J") and line.endswith(": 4 of 8")
