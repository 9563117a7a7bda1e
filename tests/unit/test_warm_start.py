"""A job that starts from a server is a process like any other, and leaves nothing to the next."""

from contextlib import closing, nullcontext

import pytest
from snakemake.benchmark import BenchmarkRecord

from worldgauge.workflow import job_timing
from worldgauge.workflow.warm_start import WarmStarts


@pytest.fixture(scope="module")
def starts():
    with closing(WarmStarts()) as own:
        yield own


@pytest.fixture
def run(starts, tmp_path):
    def run_code(code, kind="job.py", threads=1):
        (tmp_path / "job.py").write_text(f"import os, sys\nassert __name__ == '__main__'\n{code}")
        return starts.run(str(tmp_path / "job.py"), kind, threads, str(tmp_path), nullcontext).code

    return run_code


@pytest.mark.parametrize(
    ("code", "exit_code"),
    [("pass", 0), ("sys.exit(65)", 65), ("sys.exit('Why.')", 1), ("1 / 0", 1), ("os.kill(os.getpid(), 9)", -9)],
)
def test_its_exit_code_is_the_jobs(run, code, exit_code):
    assert run(code) == exit_code


def test_a_job_has_its_own_threads_and_temporary_folder(run, tmp_path):
    check = f"import tempfile; assert (os.environ['OMP_NUM_THREADS'], tempfile.gettempdir()) == ('3', '{tmp_path}')"
    assert (run(check, threads=3), run(check, threads=1)) == (0, 1)


def test_libraries_are_kept_for_the_next_job_but_no_state_is(run):
    assert run("import jinja2, colorsys; jinja2.spoilt = os.environ['SPOILT'] = 'yes'", "page.py") == 0
    is_clean = "not hasattr(sys.modules['jinja2'], 'spoilt') and 'SPOILT' not in os.environ"
    assert run(f"assert {is_clean} and 'colorsys' not in sys.modules", "page.py") == 0


def test_a_backbone_that_a_job_imports_is_ready_for_the_next_of_any_kind(run):
    is_loaded = "assert 'worldgauge.backbones.dis_flow' in sys.modules"
    assert run(is_loaded, "other.py") == 1
    assert run("import worldgauge.backbones.dis_flow", "flow.py") == 0
    assert run(is_loaded, "other.py") == 0


def test_the_next_job_of_a_kind_goes_to_the_server_that_has_its_backbone(tmp_path):
    """Or a second server, which has more of the job's small modules, would import torch while the job waits."""
    (tmp_path / "idle.py").write_text("import jinja2")
    note_server = f"print(os.getppid(), file=open({str(tmp_path / 'servers')!r}, 'a'), flush=True)"
    (tmp_path / "flow.py").write_text(f"import os, jinja2, worldgauge.backbones.dis_flow; {note_server}")

    with closing(WarmStarts()) as starts:

        def run_beside_another(_process):
            for _ in range(2):
                assert starts.run(str(tmp_path / "idle.py"), "idle.py", 1, None, nullcontext).code == 0
            return nullcontext()

        assert starts.run(str(tmp_path / "flow.py"), "flow.py", 1, None, run_beside_another).code == 0
        assert starts.run(str(tmp_path / "flow.py"), "flow.py", 1, None, nullcontext).code == 0
    first, second = (tmp_path / "servers").read_text().split()
    assert first == second


def test_a_killed_server_fails_its_job_and_is_replaced(run):
    assert run("os.kill(os.getppid(), 9)") != 0
    assert run("pass") == 0


def test_a_job_cleans_up_after_itself_but_leaves_torchs_operators(run, tmp_path):
    code = (
        "import tempfile, weakref\n"
        "kept = tempfile.TemporaryDirectory(prefix='scratch')\n"
        "def unregister(): open(os.path.join(tempfile.gettempdir(), 'unregistered'), 'w')\n"
        "unregister.__module__ = 'torch.library'\n"
        "weakref.finalize(kept, unregister)"
    )
    assert run(code) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["job.py"]
    assert run(code.replace("torch.library", "another")) == 0 and (tmp_path / "unregistered").exists()


@pytest.mark.parametrize("megabytes", [0, 300])
def test_a_peak_between_two_samples_is_recorded(starts, tmp_path, megabytes):
    (tmp_path / "job.py").write_text(f"b'x' * {megabytes} * 2**20")
    record = BenchmarkRecord()
    ending = starts.run(str(tmp_path / "job.py"), "peak.py", 1, None, lambda job: job_timing.sampling(job, record))
    job_timing.complete(record, ending.usage)
    row = dict(zip(record.get_header(), record.to_tsv(False).split("\t"), strict=True))
    assert megabytes < float(row["max_rss"]) < megabytes + 300 and record.cpu_time > 0 and float(row["s"]) >= 0
