import hashlib
import re
import sys
import threading
import typing
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from clips import memobench_config
from harness import ROOT, Project
from judging import videoscience_config, worldreason_config
from worldgauge.backbones.fetch import DINOV2_CODE_FOLDER, fetch, why_unavailable
from worldgauge.backbones.weights import REQUIREMENTS, SOURCES, Source
from worldgauge.benchmarks.config import validate
from worldgauge.errors import UserError
from worldgauge.judge.model_identity import model_key
from worldgauge.settings.root import WeightName
from worldgauge.settings.section import merged
from worldgauge.stages import weight_files


@pytest.fixture
def file_server(tmp_path, monkeypatch):
    class Handler(SimpleHTTPRequestHandler):
        def send_head(self):
            return self.send_error(401) if "sam3" in self.path else super().send_head()

    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_settings_and_the_docs_name_every_weight():
    assert set(typing.get_args(WeightName)) == set(SOURCES)
    manual = (ROOT / "docs/backbones.md").read_text()
    for name, source in SOURCES.items():
        [row] = [line for line in manual.splitlines() if line.startswith(f"| `{name}` |")]
        assert source.licence in row and (source.hub or source.url.rpartition("/")[2]) in row
        assert f"| {'revision' if source.revision else 'checksum'} |" in row
    assert REQUIREMENTS["mapanything"] in manual


@pytest.mark.parametrize("name", SOURCES)
def test_every_source_is_pinned(name):
    source = SOURCES[name]
    is_one_file = source.url or source.file  # a folder's digest is our own, and nobody publishes it
    assert re.fullmatch("[0-9a-f]{40}", source.revision) or (
        is_one_file and re.fullmatch("[0-9a-f]{8,64}", source.sha256)
    )


def test_a_newer_snapshot_in_the_cache_does_not_replace_the_pinned_one(tmp_path, monkeypatch):
    source, repository = SOURCES["bert_tokenizer"], tmp_path / "models--google-bert--bert-base-uncased"
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text("1" * 40)
    for revision in ("1" * 40, source.revision):
        assert "not downloaded yet" in why_unavailable(source)
        (repository / "snapshots" / revision).mkdir(parents=True)
        (repository / "snapshots" / revision / source.file).write_text(revision)
    assert fetch(source).revision == source.revision
    assert fetch(source.overridden(f"{source.hub}@main")).revision == "1" * 40


def test_the_embedded_judges_answers_keep_their_keys_until_its_pin_moves(monkeypatch):
    def key(model=None):
        return model_key(validate({"judge": {"provider": "embedded", "model": model}}), "videoscience")

    hub, pinned = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", SOURCES["smolvlm"].revision
    assert key() == key(hub) == f"{hub}@ float32"
    assert key(f"{hub}@{pinned}") == f"{hub}@{pinned} float32"
    monkeypatch.setitem(SOURCES, "smolvlm", replace(SOURCES["smolvlm"], revision="1" * 40))
    assert key() == f"{hub}@{'1' * 40} float32"


def test_a_download_is_checked_and_then_kept(file_server, tmp_path):
    (tmp_path / "net.pth").write_bytes(b"weights")
    source = partial(Source, "Net", "MIT", url=f"{file_server}/net.pth")
    with pytest.raises(UserError, match="published checksum"):
        fetch(source(sha256="0123"))
    checksum = hashlib.sha256(b"weights").hexdigest()
    assert fetch(source(sha256=checksum[:8])).sha256 == checksum
    (tmp_path / "net.pth").unlink()
    assert why_unavailable(source()) is None
    assert "HTTP 404" in why_unavailable(Source("Other", "MIT", url=f"{file_server}/other.pth"))


def test_all_missing_weights_are_listed_in_one_message_before_any_clip_is_opened(file_server, tmp_path):
    config = memobench_config(tmp_path, clips=1, metrics=["pixel", "motion", "geometry", "camera", "ors"])
    (tmp_path / "data/sam3_metadata").mkdir()
    (tmp_path / "data/sam3_metadata/real_metadata.csv").write_text("video_id,subject\n1,a cup\n")
    config["backbones"] = {"weights": {"raft": "my/raft.pth"}}
    (code := tmp_path / "torch/hub" / DINOV2_CODE_FOLDER).mkdir(parents=True)
    (code / "hubconf.py").touch()  # or its real host would be asked
    env = {"HF_ENDPOINT": file_server, "HF_HOME": str(tmp_path / "hub")}
    project = Project(tmp_path, config, env=env)
    output = project.run("memobench", fails=True)
    expected = ["(for motion): my/raft.pth: no such file", "(for geometry)", "facebook/sam3: gated: request access"]
    for said in (*expected, "mapanything package is not installed", "Give a path", "{preset: portable}"):
        assert output.count(said) == 1, output
    assert not (project.results / "memobench/clips").exists()


def test_a_fresh_install_learns_all_that_the_default_preset_needs_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setitem(sys.modules, "mapanything", None)
    config = memobench_config(tmp_path, clips=1, metrics=["camera", "ors"]) | {"backbones": {}}

    def message(uses_conda):
        with pytest.raises(UserError) as raised:
            weight_files.check_weights(validate(config), "memobench", uses_conda, tmp_path / "available.txt")
        return str(raised.value)

    command = f"{sys.executable} -m pip install 'mapanything @ https://github.com/facebookresearch/map-anything/"
    for said in (
        command,
        "--sdm conda",
        "OpenCV to 4.10",
        "huggingface.co/facebook/sam3",
        "hf auth login",
        "DINOv2's code",
    ):
        assert message(uses_conda=False).count(said) == 1
    assert "pip install" not in message(uses_conda=True) and "hf auth login" in message(uses_conda=True)


def test_weights_that_two_benchmarks_use_are_fetched_once_in_each_run(tmp_path, monkeypatch):
    (tmp_path / "judge").mkdir()
    (tmp_path / "judge/config.json").write_text("{}")
    config = merged(videoscience_config(tmp_path), worldreason_config(tmp_path))
    own = {"results": str(tmp_path / "results"), "backbones": {"weights": {"smolvlm": str(tmp_path / "judge")}}}
    settings, fetched = validate(config | own | {"judge": {"provider": "embedded"}}), []
    monkeypatch.setattr(weight_files, "fetch", lambda source: fetched.append(source) or fetch(source))
    for runs in (1, 2):
        settings.run_state().begin()
        for target in ("videoscience", "worldreasonbench"):
            weight_files.fetch_weights(settings, target, "smolvlm", tmp_path / f"{target}.json")
        assert len(fetched) == runs
    assert (tmp_path / "videoscience.json").read_text() == (tmp_path / "worldreasonbench.json").read_text()
