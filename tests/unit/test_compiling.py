"""Compiled code is kept where it can be, and a job runs even where it cannot."""

import errno
import logging

import numba
import pytest

from worldgauge import compiling


def doubled(number):
    return 2 * number


def compile_doubled():
    loop = compiling.compiled("(int64,)")(doubled)
    assert loop(21) == 42
    return loop


@pytest.fixture(autouse=True)
def homes(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(compiling, "__file__", str(tmp_path / "package/compiling.py"))
    monkeypatch.setattr(logging.getLogger("worldgauge"), "propagate", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    compiling._home.cache_clear()
    yield
    compiling._home.cache_clear()


def test_code_is_kept_beside_the_bytecode_and_used_again(tmp_path, caplog):
    assert not compile_doubled().stats.cache_hits and compile_doubled().stats.cache_hits
    assert list((tmp_path / "package/__pycache__").rglob("*.nbc")) and not (tmp_path / "user").exists()
    assert numba.config.CACHE_DIR == "" and not caplog.text


def test_the_users_own_folder_comes_first(tmp_path):
    numba.config.CACHE_DIR = str(tmp_path / "chosen")
    compile_doubled()
    assert [path.name for path in tmp_path.iterdir()] == ["chosen"]


def test_a_read_only_install_uses_the_users_cache(tmp_path):
    (tmp_path / "package").touch()
    compile_doubled()
    assert list((tmp_path / "user/worldgauge").rglob("*.nbc"))


def test_with_nowhere_to_write_it_runs_and_says_so(tmp_path, caplog):
    (tmp_path / "package").touch()
    (tmp_path / "user").touch()
    compile_doubled()
    assert "Set NUMBA_CACHE_DIR" in caplog.text


def test_an_unusable_choice_is_named(tmp_path, caplog):
    (tmp_path / "chosen").touch()
    numba.config.CACHE_DIR = str(tmp_path / "chosen")
    compile_doubled()
    assert f"NUMBA_CACHE_DIR ({tmp_path / 'chosen'}) cannot be used" in caplog.text


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc", "checksum"])
@pytest.mark.parametrize("damage", [lambda data: data[:20], lambda data: data[:30] + b"\xff" * 9 + data[39:], None])
def test_damaged_code_is_never_run_and_is_replaced(tmp_path, caplog, pattern, damage):
    compile_doubled()
    [file] = tmp_path.rglob(pattern)
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    assert not compile_doubled().stats.cache_hits and compile_doubled().stats.cache_hits
    assert caplog.text.count("is damaged, and is made again") == 1


def test_of_two_jobs_that_compile_at_once_the_first_to_finish_is_kept(tmp_path, monkeypatch, caplog):
    real = compiling._load_or_compile

    def overtaken(*arguments):
        monkeypatch.setattr(compiling, "_load_or_compile", real)
        compile_doubled()
        return real(*arguments)

    monkeypatch.setattr(compiling, "_load_or_compile", overtaken)
    compile_doubled()
    assert compile_doubled().stats.cache_hits and len(list(compiling._home().iterdir())) == 1 and not caplog.text


def test_a_full_disk_keeps_nothing_and_stops_nothing(monkeypatch, caplog):
    def full(_folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(compiling, "_checksum", full)
    compile_doubled()
    assert "No space left" in caplog.text and not list(compiling._home().iterdir())


def test_another_kind_of_processor_gets_its_own_code(monkeypatch):
    compile_doubled()
    monkeypatch.setattr(compiling.binding, "get_host_cpu_name", lambda: "another")
    assert not compile_doubled().stats.cache_hits


def test_a_fault_of_the_loop_is_raised():
    with pytest.raises(numba.TypingError):
        compiling.compiled("(none,)")(doubled)
