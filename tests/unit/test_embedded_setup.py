"""How an embedded model is chosen, fetched and recorded, and that it takes each benchmark's requests."""

import logging
import shutil
from collections import namedtuple

import pytest

from data_hosts import DataHosts
from frozen_inputs import frozen_project
from judging import write_pairs
from paper_scripts import judged, write_scripts
from tiny_models import tiny_model
from worldgauge.backbones import room
from worldgauge.backbones.chat_model import ChatModel
from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.weights import SOURCES, judge_source
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.judge.model_identity import model_key
from worldgauge.scoring.provenance import JudgeIdentity
from worldgauge.stages.weight_files import check_weights

HUB_ID = "maker/tiny"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("qwen"))


def embedded(model=None, **fields):
    return {"provider": "embedded", "model": model and str(model), **fields}


def test_smolvlm_is_told_by_its_config_or_else_by_its_name(model, tmp_path):
    def is_smolvlm(model):
        return validate({"judge": embedded(model)}).judge.is_smolvlm

    (tmp_path / "config.json").write_text('{"model_type": "smolvlm"}')
    assert all(map(is_smolvlm, [None, tmp_path, "HuggingFaceTB/SmolVLM2-500M-Video-Instruct@main"]))
    misnamed = shutil.copytree(model, tmp_path / "better-than-smolvlm")
    assert not any(map(is_smolvlm, [model, misnamed, "Qwen/Qwen3.5-4B"]))


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        (embedded(media="video"), "SmolVLM takes no video"),
        (embedded(HUB_ID, extra_body={"reasoning_effort": "low"}), "no use for extra_body.reasoning_effort"),
        (embedded(HUB_ID, extra_body={"top_p": 2}), "extra_body.top_p: "),
    ],
)
def test_a_setting_that_it_would_ignore_is_refused(judge, message):
    with pytest.raises(ValueError, match=message):
        validate({"judge": judge}).check_judge("videoscience")


@pytest.mark.parametrize("protocol", ["builtin", "paper"])
@pytest.mark.parametrize("target", ["memobench", "videoscience", "worldreasonbench"])
def test_a_tiny_qwen_takes_each_benchmarks_requests(target, protocol, model, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = frozen_project(tmp_path, server).config | {"judge": embedded(model, max_tokens=4, tries=1)}
    config["worldreasonbench"] |= {"pairs": write_pairs(tmp_path / "pairs"), "protocols": ["qa", "pointwise"]}
    config[target]["protocol"] = protocol
    write_scripts(tmp_path, target, monkeypatch)
    seen, complete = [], ChatModel.complete

    def watched(self, prompts, decodings):
        seen.extend(modality for prompt in prompts for modality in prompt.encoded)
        return complete(self, prompts, decodings)

    monkeypatch.setattr(ChatModel, "complete", watched)
    described = judged(tmp_path, config, target).description
    assert ("image" if (target, protocol) == ("videoscience", "paper") else "video") in seen
    assert described.protocol == protocol and not described.judge.is_smolvlm
    assert "cut off" in described.why_no_verdict and not any("weak" in each for each in described.deviations)
    asked = len(seen)
    judged(tmp_path, config, target)
    assert len(seen) == asked


def test_a_model_without_video_input_is_listed_as_a_deviation(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    judge = embedded(tiny_model(tmp_path / "llava", "llava"), max_tokens=2, tries=1)
    described = judged(tmp_path, frozen_project(tmp_path, server).config | {"judge": judge}, "memobench").description
    assert any("has no video input" in each for each in described.deviations)


def test_an_earlier_scorecards_embedded_judge_is_smolvlm():
    assert JudgeIdentity(provider="embedded", model="models/mine").is_smolvlm
    assert not JudgeIdentity(provider="embedded", model="models/mine", weights="0a1b").is_smolvlm


def test_each_judge_and_the_portable_ors_have_their_own_model(model):
    config = {"backbones": {"preset": "portable"}, "memobench": {"data": "data", "metrics": ["ors", "vqa"]}}
    settings = validate(config | {"judge": embedded(model), "second_judge": embedded(HUB_ID)})
    origins = {name: source.origin for name, source in BENCHMARKS["memobench"].all_weights(settings).items()}
    assert origins == {"smolvlm": SOURCES["smolvlm"].hub, "judge": str(model), "second_judge": HUB_ID}


def test_a_folders_key_changes_with_its_weights_and_not_with_its_place(model, tmp_path):
    def key(folder):
        return model_key(validate({"judge": embedded(folder)}), "videoscience")

    assert key(shutil.copytree(model, tmp_path / "moved")) == key(model) != key(tiny_model(tmp_path / "moved", seed=1))


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    with DataHosts() as host:
        host.hub[HUB_ID], host.page = {file.name: file.read_bytes() for file in model.iterdir()}, 99
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        constants = {"ENDPOINT": host.url, "HF_HUB_OFFLINE": False, "HF_HUB_CACHE": str(tmp_path / "hub")}
        constants["HUGGINGFACE_CO_URL_TEMPLATE"] = host.url + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in constants.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        yield host


def test_a_download_is_announced_and_its_snapshot_is_in_the_key(hub, tmp_path, caplog):
    settings = validate({"judge": embedded(HUB_ID)})
    assert model_key(settings, "videoscience") == f"{HUB_ID}@" and not hub.requests
    with caplog.at_level(logging.INFO, "worldgauge"):
        first = fetch(judge_source(HUB_ID), "cpu")
    assert f"Downloading the judge's model from {HUB_ID} (0.0 GB)" in caplog.text
    assert model_key(settings, "videoscience") == f"{HUB_ID}@{'a' * 40}"
    shutil.rmtree(tmp_path / "hub")
    hub.newest = "b" * 40
    fetch(judge_source(HUB_ID))
    assert model_key(settings, "videoscience") == f"{HUB_ID}@{'b' * 40}"
    assert model_key(settings, "videoscience", {"judge": first}) == f"{HUB_ID}@{'a' * 40}"


def test_what_will_not_fit_is_refused_before_its_download(hub, tmp_path, monkeypatch):
    def check(device):
        config = {"judge": embedded(HUB_ID), "backbones": {"device": device}, "videoscience": {"experiments": "e.csv"}}
        check_weights(validate(config), "videoscience", False, tmp_path / "checked.txt")

    check("cpu")
    monkeypatch.setattr(room, "free_main_memory", lambda: 1000)
    with pytest.raises(UserError, match=f"{HUB_ID}: it needs at least .* of memory, but this machine has"):
        check("cpu")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    check("cuda")  # which is then another machine's

    (program := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 0\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(UserError, match=r"freest GPU has 0.0 GB free"):
        check("auto")
    program.write_text("#!/bin/sh\necho 0\necho 24000\n")
    check("auto")

    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    for attempt in (lambda: check("auto"), lambda: fetch(judge_source(HUB_ID))):
        with pytest.raises(UserError, match=r"it is a download of .*hub has 0.0 GB free"):
            attempt()
    assert not hub.sent


def test_a_model_that_is_no_folder_and_lacks_its_owner_is_named():
    validate({"judge": {"provider": "embedded", "model": "Qwen/Qwen3.5-4B"}}).require_judge("videoscience")
    with pytest.raises(UserError, match="Qwen3.5-4B, is neither a folder nor a hub id"):
        validate({"judge": {"provider": "embedded", "model": "Qwen3.5-4B"}}).require_judge("videoscience")
