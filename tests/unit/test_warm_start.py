"""A job that starts from a server is a process like any other, and leaves nothing to the next."""

from contextlib import closing, nullcontext

import pytest

from worldgauge.workflow.warm_start import WarmStarts


@pytest.fixture(scope="module")
def starts():
    with closing(WarmStarts()) as own:
        yield own


@pytest.fixture
def run(starts, tmp_path):
    def run_code(code, kind="job.py", threads=1):
        (tmp_path / "job.py").write_text(f"import os, sys\nassert __name__ == '__main__'\n{code}")
        return starts.run(str(tmp_path / "job.py"), kind, threads, str(tmp_path), nullcontext)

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


def test_a_killed_server_fails_its_job_and_is_replaced(run):
    assert run("os.kill(os.getppid(), 9)") != 0
    assert run("pass") == 0
