"""Compiled code is kept where it can be, and a job runs even where it cannot."""

import errno
import fcntl
import logging
import runpy
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest

from worldgauge.compiling import compiled


@pytest.fixture
def compile_doubled(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(logging.getLogger("worldgauge"), "propagate", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    (source := tmp_path / "loops.py").write_text("def doubled(number):\n    return 2 * number\n")
    doubled = runpy.run_path(str(source), run_name=__name__)["doubled"]

    def compile_it(signature="(int64,)"):
        loop = compiled(signature)(doubled)
        assert loop(21) == 42
        return loop

    return compile_it


def test_code_is_kept_beside_the_bytecode_and_used_again(compile_doubled, tmp_path, caplog):
    assert not compile_doubled().stats.cache_hits and compile_doubled().stats.cache_hits
    assert list(tmp_path.glob("__pycache__/*.nbc")) and not (tmp_path / "user").exists() and not caplog.text


def test_the_users_own_folder_comes_first(compile_doubled, tmp_path):
    numba.config.CACHE_DIR = str(tmp_path / "chosen")
    compile_doubled()
    assert list((tmp_path / "chosen").rglob("*.nbc")) and not (tmp_path / "__pycache__").exists()


def test_a_read_only_install_uses_the_users_cache(compile_doubled, tmp_path):
    (tmp_path / "__pycache__").touch()
    compile_doubled()
    assert list((tmp_path / "user").rglob("*.nbc"))


def test_with_nowhere_to_write_it_runs_and_says_so(compile_doubled, tmp_path, caplog):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "user").touch()
    compile_doubled()
    assert "Set NUMBA_CACHE_DIR" in caplog.text


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_file_that_is_cut_short_stops_nothing(compile_doubled, tmp_path, caplog, pattern):
    compile_doubled()
    [file] = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:20])
    assert not compile_doubled().stats.cache_hits and "Set NUMBA_CACHE_DIR" in caplog.text


def test_a_job_waits_for_one_that_is_writing_the_cache(compile_doubled, tmp_path):
    compile_doubled()
    [path] = tmp_path.rglob("*.lock")
    with ThreadPoolExecutor(1) as pool:
        with open(path, "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            second = pool.submit(compile_doubled)
            with pytest.raises(TimeoutError):
                second.result(timeout=0.2)
        assert second.result().stats.cache_hits


def test_a_full_disk_stops_nothing(compile_doubled, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.replace", full)
    compile_doubled()
    assert "No space left" in caplog.text


def test_a_fault_of_the_loop_is_raised(compile_doubled, caplog):
    with pytest.raises(numba.TypingError):
        compile_doubled("(none,)")
    assert not caplog.text
