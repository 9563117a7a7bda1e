"""Plugins' mistakes, and what their values are stored by."""

import sys

import pytest

from clips import memobench_config
from harness import ROOT
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.features import read_features
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.plugins.loading import load_metrics, plugin_content
from worldgauge.plugins.measuring import measure_shard
from worldgauge.stages.probing import probe_shard
from worldgauge.workflow.project import Project

METRIC = "import worldgauge\n@worldgauge.metric\ndef mine(clip):\n    "


@pytest.fixture
def measure(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    config = memobench_config(tmp_path, clips=1) | {"results": str(tmp_path), "plugins": str(tmp_path / "mine.py")}
    settings, benchmark = validate(config), BENCHMARKS["memobench"]
    probe_shard(settings, benchmark, "000", tmp_path / "shard.json", 1)

    def measure(source, env=None):
        (tmp_path / "mine.py").write_text(source)
        measure_shard(
            settings.model_copy(update={"plugin_env": env}), benchmark, [tmp_path / "shard.json"], tmp_path / "000.json"
        )
        return read_features([tmp_path / "000.json"])["mine"]["gen"]["001"].values

    return measure


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("return next(clip.frames()).shape[1] + len(list(clip.truth.frames())) + clip.fps", 96 + 12 + 8),
        ("return next(clip.frames()).max() >= 0", 1),
        ("return None", None),
        ("return float('nan')", None),
    ],
)
def test_what_a_metric_may_return(measure, body, value):
    assert measure(METRIC + body) == value


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (METRIC + "return 1 / 0", r"mine.py, line 4: mine failed on clip 001 of gen \(.*001.mp4\): ZeroDivisionError"),
        (METRIC + "raise SystemExit(0)", "mine.py, line 4: mine failed on clip 001"),
        (METRIC + "return '3'", "mine.py: for clip 001 of gen .* returned a str"),
        (METRIC + "return next(clip.frames())", "mine.py: for clip 001 of gen .* returned a ndarray"),
        (METRIC + "return float('inf')", "mine.py: for clip 001 of gen .* infinity"),
        (METRIC + "return (", "mine.py, line 4: not valid Python"),
        ("import no_such_package", "mine.py, line 1: the plugin cannot be loaded: ModuleNotFoundError"),
        ("def mine(clip): return 1", "mine.py: it declares no metric"),
        (METRIC.replace("mine", "psnr") + "return 1", "mine.py: the name psnr is taken by MemoBench's gt_all_psnr"),
        (METRIC.replace("mine", "rank") + "return 1", "mine.py: the name rank is taken"),
        (METRIC.replace("(clip)", "()") + "return 1", "mine.py: mine must take one argument"),
        (METRIC.replace("metric", "metric(False)") + "return 1", "mine.py, line 2: .* takes its options by name"),
    ],
)
def test_a_mistake_names_the_file_and_the_clip(measure, source, message):
    with pytest.raises(UserError, match=message):
        measure(source)


def test_a_value_is_computed_once_for_each_content(measure, tmp_path):
    source = METRIC + f"return open({str(tmp_path / 'calls')!r}, 'a').write('x')"
    assert [measure(source), measure(source), measure(source + " + 1")] == [1, 1, 2]
    assert (tmp_path / "calls").read_text() == "xx"


def test_a_raised_version_in_the_plugins_env_computes_again(measure, tmp_path):
    (tmp_path / "scale").write_text("1")
    source, env = METRIC + f"return int(open({str(tmp_path / 'scale')!r}).read())", tmp_path / "env.yaml"

    def with_version(version):
        env.write_text(f"dependencies: [ffmpeg={version}]")
        config = memobench_config(tmp_path, clips=0) | {"plugins": str(tmp_path / "mine.py"), "plugin_env": str(env)}
        return measure(source, str(env)), Project(config | {"results": str(tmp_path)}, ROOT).plugin_contents

    value, params = with_version(7)
    (tmp_path / "scale").write_text("2")
    assert with_version(7) == (1, params) and value == 1
    value, raised_params = with_version(8)
    assert value == 2 and raised_params != params


def test_a_package_counts_under_its_own_name(tmp_path):
    (plugin := tmp_path / "mine.py").write_text("import dateutil.parser, json")
    assert list(plugin_content(plugin).packages) == ["python-dateutil"]


def test_a_forgotten_return_is_pointed_out(measure, caplog):
    measure(METRIC + "return 0")
    assert "no value" not in caplog.text
    measure(METRIC + "clip.fps")
    assert "mine gave no value for any clip" in caplog.text


@pytest.mark.usefixtures("measure")
def test_no_plugin_gets_the_helper_of_another(tmp_path):
    for number, name in enumerate(("first", "second")):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}_helper.py").write_text(f"K = {number}")
        source = METRIC.replace("mine", name) + f"import {name}_helper; return {name}_helper.K"
        (tmp_path / name / "metrics.py").write_text(source)
    plugins, metric_set = (
        [f"{tmp_path}/first/metrics.py", f"{tmp_path}/second/metrics.py"],
        BENCHMARKS["memobench"].metric_set,
    )
    assert [each.function(None) for each in load_metrics(plugins, metric_set)] == [0, 1]
    (tmp_path / "second/first_helper.py").write_text("K = 2")
    with pytest.raises(UserError, match=r"first/metrics.py: it imports first_helper, and could get .* beside .*second"):
        load_metrics(plugins, metric_set)


def test_content_covers_the_files_beside_a_plugin_and_its_packages(tmp_path):
    (plugin := tmp_path / "mine.py").write_text("def f():\n    import helper")
    (tmp_path / "helper.py").write_text("import scipy.stats\nSCALE = 1")
    before = plugin_content(plugin)
    (tmp_path / "unrelated.py").write_text("SCALE = 2")
    assert plugin_content(plugin) == before and list(before.packages) == ["scipy"]
    (tmp_path / "helper.py").write_text("import scipy.stats\nSCALE = 2")
    assert plugin_content(plugin) != before
