"""What a first run on a GPU or with real weights meets, as far as a CPU can show it."""

import json
import sys
import zipfile
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
import torch

from clips import panning
from data_hosts import DataHosts
from features import formula
from harness import ROOT
from random_weights import models_with, write_weights
from worldgauge.backbones import raft, runtime
from worldgauge.backbones.fetch import DINOV2_CODE, fetch, fetch_problems, why_unavailable
from worldgauge.backbones.gpus import planned_device
from worldgauge.backbones.map_anything import MapAnything
from worldgauge.backbones.pixel_on_device import PixelsOnDevice
from worldgauge.backbones.preprocess import unit_range
from worldgauge.backbones.psnr_ssim import FrameStatistics, psnr, ssim
from worldgauge.backbones.weights import SOURCES
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.memobench.groups.motion import warp_errors
from worldgauge.benchmarks.memobench.settings import Selection
from worldgauge.errors import UserError

FRAMES = panning(count=6, size=(140, 132))
INSTALL_PAGE = "https://pytorch.org/get-started/locally/"


@pytest.fixture(scope="module")
def raft_weights(tmp_path_factory):
    return write_weights(tmp_path_factory.mktemp("weights"), ["raft"])


def test_the_warp_on_the_device_equals_opencvs(raft_weights):
    model = models_with(raft_weights, batch_size=2).get(raft.Raft)

    def flows(frames):
        return map(
            torch.Tensor.numpy, model._over_pairs(map(unit_range, frames), lambda _, flow: flow.permute(0, 2, 3, 1))
        )

    on_host = warp_errors(FRAMES[:4], flows)
    on_device = np.array(list(model.warp_errors(FRAMES[:4])))
    assert on_device == pytest.approx(np.array(list(on_host)), abs=1e-5)
    assert np.abs(on_device[:, 0] - on_device[:, 1]).min() > 1e-4  # so the two directions cannot be mixed up


@pytest.mark.parametrize(("limit", "sizes"), [(3 * 306, [2, 2, 1]), (3 * 306 + 1, [3, 2]), (300, [1] * 5)])
def test_rafts_batches_stay_under_cudnns_limit(raft_weights, monkeypatch, limit, sizes):
    monkeypatch.setattr(raft, "CUDNN_SAMPLING_LIMIT", limit)  # these frames have 18 x 17 cells
    monkeypatch.setattr(raft, "REFINEMENTS", 1)
    model, seen = models_with(raft_weights, batch_size=16).get(raft.Raft), []
    look_up = model.network.corr_block.index_pyramid

    def like_cudnn(position):
        assert position[:, 0].numel() < limit or not torch.backends.cudnn.enabled
        seen.append(len(position))
        return look_up(position)

    monkeypatch.setattr(model.network.corr_block, "index_pyramid", like_cudnn)
    assert len(list(model.flows(FRAMES))) == 5 and seen == sizes and torch.backends.cudnn.enabled


def test_psnr_and_ssim_on_the_device_equal_the_torch_free_ones():
    noise = np.random.default_rng(0).integers(0, 256, FRAMES[0].shape, np.uint8)
    bright = (FRAMES[0] // 32 + 240).astype(np.uint8)  # where float32 variances are least accurate
    on_device = models_with({}).get(PixelsOnDevice)
    for pair in [
        FRAMES[:2],
        (FRAMES[0], noise),
        (noise, noise),
        (bright, bright[::-1].copy()),
        (bright * 0, FRAMES[0]),
    ]:
        first, second = map(FrameStatistics.of, pair)
        expected = {"PSNR": psnr(*pair), "SSIM": ssim(first, second)}
        assert on_device.compare(*map(on_device.upload, pair)) == pytest.approx(expected, abs=2e-5)


def test_ssim_of_flat_frames_is_the_ratio_of_their_brightnesses():
    on_device = models_with({}).get(PixelsOnDevice)
    for first in range(256):
        second = max(first - 7, 0)
        frames = [np.full((24, 24, 3), level, np.uint8) for level in (first, second)]
        exact = (2 * first * second + 2.55**2) / (first**2 + second**2 + 2.55**2)
        assert on_device.compare(*map(on_device.upload, frames))["SSIM"] == pytest.approx(exact, abs=1e-8)
        assert ssim(*map(FrameStatistics.of, frames)) == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize(
    ("device", "visible", "env"), [("auto", "", "media"), ("auto", "0", "vision"), ("cpu", "0", "media")]
)
def test_pixels_go_to_torch_only_when_the_run_has_a_gpu(monkeypatch, device, visible, env):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    [extractor] = Selection(validate({}).on_device(planned_device(device))).extractors_on("pixel")
    assert extractor.env == env


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's GPU")
def test_a_gpu_that_torch_does_not_list_stops_the_run_with_torchs_reason(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises((RuntimeError, AssertionError)) as torchs_own:
        torch.cuda.init()
    with pytest.raises(UserError, match="no such device") as ours:
        _ = models_with({}, device=planned_device("auto")).runtime
    for said in (str(torchs_own.value).splitlines()[0], INSTALL_PAGE, "backbones.device: cpu"):
        assert said in str(ours.value)


@pytest.fixture
def one_listed_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    runtime._device.cache_clear()
    yield
    runtime._device.cache_clear()


@pytest.mark.parametrize("device", ["cuda", "cuda:0"])
def test_a_listed_gpu_is_used_only_if_an_operation_works_on_it(one_listed_gpu, monkeypatch, device):
    def without_kernels(size, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging ...")

    monkeypatch.setattr(torch, "ones", without_kernels)
    with pytest.raises(UserError, match=f"on cuda:0: CUDA error: no kernel image .* device\n.*{INSTALL_PAGE}"):
        _ = models_with({}, device=device).runtime
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    assert models_with({}, device=device).runtime.device == torch.device("cuda:0")
    with pytest.raises(UserError, match="no such device. Check backbones.device"):
        _ = models_with({}, device="cuda:1").runtime


def test_a_model_that_another_program_cached_in_part_is_completed(tmp_path, monkeypatch):
    (snapshot := tmp_path / "models--facebook--sam3/snapshots" / SOURCES["sam3"].revision).mkdir(parents=True)
    downloads = []

    def download(*_, **__):
        downloads.append(1)
        for name in ("model.safetensors", "processor_config.json", "tokenizer.json"):
            (snapshot / name).write_text(name)
        return snapshot

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name in ("config.json", "sam3.pt", "model.safetensors"):
        (snapshot / name).write_text(name)
        assert "not downloaded yet" in why_unavailable(SOURCES["sam3"])
    fetched = fetch(SOURCES["sam3"])
    (snapshot / "sam3.pt").unlink()
    assert fetch(SOURCES["sam3"]) == fetched and len(downloads) == 1 and why_unavailable(SOURCES["sam3"]) is None


def test_mapanything_gets_its_code_ahead_and_downloads_no_second_model(tmp_path, monkeypatch):
    (folder := tmp_path / "model").mkdir()
    (folder / "config.json").write_text(json.dumps({"encoder_config": {"encoder_str": "dinov2", "size": "giant"}}))
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.writestr("dinov2-b8931f7/hubconf.py", "def dinov2_vitg14(): return 'built'")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(UserError, match="DINOv2's code"):
        models_with({"mapanything": str(folder)})
    source = SOURCES["mapanything"].overridden(str(folder))
    [reason] = fetch_problems(source)
    assert "DINOv2's code" in reason
    monkeypatch.delenv("HF_HUB_OFFLINE")
    with DataHosts() as hosts:
        hosts.github["meta/dinov2", "main", "code.zip"] = (tmp_path / "code.zip").read_bytes()
        code = replace(DINOV2_CODE, url=f"{hosts.url}/raw/meta/dinov2/main/code.zip")
        monkeypatch.setattr("worldgauge.backbones.fetch.DINOV2_CODE", code)
        models = models_with({"mapanything": str(folder)})
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert fetch_problems(source) == []
    assert torch.hub.load("facebookresearch/dinov2:main", "dinov2_vitg14", verbose=False) == "built"
    monkeypatch.syspath_prepend(ROOT / "tests/support/fake_packages")
    models.get(MapAnything)  # the stand-in refuses an encoder that would download
    del sys.modules["mapanything"], sys.modules["mapanything.models"]


def test_geometry_rounds_each_phase_before_their_mean():
    assert formula("geometry", geometry={"O": [0.50004], "R": [0.50014]})["GeoConsistencyMean"] == 0.5
    assert round((0.50004 + 0.50014) / 2, 4) == 0.5001
