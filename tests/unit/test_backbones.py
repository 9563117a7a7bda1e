"""Each backbone, loaded through its real code from a random checkpoint."""

import math
import os
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

from clips import panning
from features import formula
from random_weights import image_reward_state, models_with, write_weights
from worldgauge.backbones.bytetrack import tracks
from worldgauge.backbones.clip_encoder import ClipEncoder, load_clip
from worldgauge.backbones.clip_iqa import BAD, DOTS, END, GOOD, PHOTO, START, ClipIqa, encode_prompts
from worldgauge.backbones.dinov2 import Dinov2
from worldgauge.backbones.image_reward import ImageReward
from worldgauge.backbones.lpips_distance import Lpips
from worldgauge.backbones.preprocess import unit_range
from worldgauge.backbones.raft import Raft
from worldgauge.backbones.sam3 import Sam3
from worldgauge.benchmarks.memobench.groups.geometry import depth_cosine
from worldgauge.benchmarks.memobench.groups.ors import best_confidence
from worldgauge.benchmarks.videoscience.extraction import sample
from worldgauge.errors import ClipError, UserError
from worldgauge.media.clip import ProbedClip

FRAMES = panning(count=4, size=(140, 132))


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return write_weights(tmp_path_factory.mktemp("weights"))


@pytest.mark.parametrize("batch_size", [1, 2])
def test_raft_equals_torchvisions_and_encodes_each_frame_once(weights, batch_size):
    model, encoded = models_with({"raft": weights["raft"]}, batch_size=batch_size).get(Raft), []
    images = functional.pad(torch.stack([unit_range(frame) * 2 - 1 for frame in FRAMES]), (0, 4, 0, 4), "replicate")
    expected = model.network(images[:-1], images[1:])[-1][..., :132, :140].permute(0, 2, 3, 1)
    model.network.feature_encoder.register_forward_hook(lambda _, __, output: encoded.append(len(output)))
    assert np.allclose(list(model.flows(FRAMES)), expected, atol=1e-3)
    assert sum(encoded) == len(FRAMES)
    with pytest.raises(ClipError, match="at least 128 pixels"):
        list(model.flows(panning(count=2)))


@pytest.mark.parametrize("name", ["lpips", "lpips_vgg"])
def test_lpips_equals_the_packages_with_the_given_trunk(weights, name):
    model = models_with({name: weights[name]}).get(Lpips, name)
    expected = model.network(*(unit_range(frame)[None] * 2 - 1 for frame in FRAMES[::3]))
    assert model.distance(*map(model.taps, FRAMES[::3])) == pytest.approx(float(expected), rel=1e-4)
    assert torch.equal(model.network.net.slice1[0].weight, torch.load(weights[name])["features.0.weight"])


def test_the_clip_activation_changes_the_embedding_and_the_key(weights):
    both = [models_with({"clip_b32": weights["clip_b32"]}, clip_activation=name) for name in ("gelu", "quick_gelu")]
    assert not torch.equal(*(next(models.get(ClipEncoder, "clip_b32").embeddings(FRAMES[:1])) for models in both))
    assert both[0].identity(["clip_b32"]) != both[1].identity(["clip_b32"])


def test_clip_iqa_prompts_equal_plain_text_when_the_learned_vectors_are_words(weights):
    models = models_with({name: weights[name] for name in ("clip_rn50", "clipiqa")})
    network, words = load_clip(models, "clip_rn50", quick_gelu=True).eval(), list(range(300, 316))
    ids = torch.tensor([[START, *words[:8], word, PHOTO, DOTS, *words[8:], END] + [0] * 56 for word in (GOOD, BAD)])
    with torch.no_grad():
        ours = encode_prompts(network, network.token_embedding(torch.tensor(words)))
        assert torch.allclose(ours, network.encode_text(ids, normalize=True), atol=1e-5)
    assert 0 < models.get(ClipIqa).scores(panning(count=1, size=(104, 72)))[0] < 1


def test_image_reward_reads_the_image_and_the_first_35_tokens(weights):
    model = models_with({name: weights[name] for name in ("image_reward", "bert_tokenizer")}).get(ImageReward)
    first, other = model.rewards([FRAMES[0], 255 - FRAMES[0]], "a " * 33)
    assert first != other
    assert model.rewards(FRAMES[:1], "a " * 33 + "b") == pytest.approx([first], abs=1e-5)
    assert model.rewards(FRAMES[:1], "a " * 32 + "b") != pytest.approx([first], abs=1e-5)  # so attention looks ahead


def test_sam3_ranks_its_instances_and_takes_a_long_prompt(weights):
    [instances] = models_with({"sam3": weights["sam3"]}).get(Sam3).instances(FRAMES[:1], "a very long prompt " * 9)
    scores, shares = zip(*instances, strict=True)
    assert len(scores) == 5 and list(scores) == sorted(scores, reverse=True)
    assert all(0 <= share <= 1 for share in shares)


class Payload:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return os.mkdir, (str(self.marker),)


def test_wrong_checkpoints_are_errors_that_name_the_file(weights, tmp_path):
    raft, path = torch.load(weights["raft"]), tmp_path / "wrong.pth"
    key = next(iter(raft))
    cases = {
        f"lacks {key}": dict(list(raft.items())[1:]),
        f"wrong shape for {key}": raft | {key: torch.zeros(1)},
        "pickled code is never run": {key: Payload(tmp_path / "ran")},
        "expected a state dict": [1],
    }
    for message, content in cases.items():
        torch.save(content, path)
        with pytest.raises(UserError, match=f"wrong.pth: .*{message}"):
            models_with({"raft": str(path)}).get(Raft)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(UserError, match="wrong shape"):
        models_with({"clip_l14": weights["clip_b32"]}).get(ClipEncoder, "clip_l14")
    with pytest.raises(UserError, match="lacks net.slice1"):
        models_with({"lpips": weights["raft"]}).get(Lpips, "lpips")
    torch.save({k: v for k, v in image_reward_state().items() if "crossattention" not in k}, path)
    with pytest.raises(UserError, match="lacks .*crossattention"):
        models_with({"image_reward": str(path)}).get(ImageReward)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("layernorm.weight"), "lacks layernorm.weight"),
        (lambda state: state.update({"layernorm.weight": torch.ones(3)}), "wrong shape for layernorm.weight"),
        (lambda state: state["layernorm.weight"].fill_(math.nan), "returned NaN"),
    ],
)
def test_a_damaged_model_folder_is_an_error(weights, tmp_path, change, message):
    folder = shutil.copytree(weights["dinov2"], tmp_path / "dinov2")
    change(state := load_file(f"{weights['dinov2']}/model.safetensors"))
    save_file(state, folder / "model.safetensors")
    with pytest.raises(UserError, match=message):
        list(models_with({"dinov2": str(folder)}).get(Dinov2).patches(FRAMES))


def test_batches_shrink_after_running_out_of_memory():
    def forward(batch):
        if len(batch) > limit:
            raise torch.OutOfMemoryError
        return torch.tensor(batch)

    runtime, limit = models_with({}, batch_size=8).runtime, 3
    assert [int(row) for row in runtime.batches("test", forward, range(20))] == list(range(20))
    limit = 0
    with pytest.raises(UserError, match="does not fit"):
        list(runtime.batches("test", forward, range(20)))


def test_half_precision_is_near_but_not_equal(weights):
    full, half = (
        next(models_with({"dinov2": weights["dinov2"]}, precision=name).get(Dinov2).patches(FRAMES[:1]))
        for name in ("float32", "bfloat16")
    )
    assert half.dtype == np.float32 and 0 < np.abs(full - half).max() < 0.05


def test_bytetrack_follows_a_box_across_a_frame_without_any():
    boxes = [[[10 + 2 * t, 10, 60 + 2 * t, 60, 0.9], [200, 5, 200, 50, 0.9]] if t != 2 else [] for t in range(5)]
    assert tracks(boxes, 24) == {1: [0, 1, 3, 4]}


def test_formulas_of_the_official_groups_by_hand():
    assert best_confidence([(0.9, 0.8), (0.8, 0.6), (0.7, 0.0001), (0.6, 0.3)]) == 0.6
    assert (best_confidence([(0.9, 0.8), (0.8, 0.6), (0.7, 0.65)]), best_confidence([(0.9, 0.8)])) == (0.8, None)
    assert formula("ors", visibility={"confidence": [0.5, None, 0.7, None]})["ors"] == 0.3
    assert formula("geometry", geometry={"O": [0.9, 0.7], "R": []})["Geo3DConsistency"] == 28
    assert formula("quality", quality={"aesthetic": [4, 6], "quality": [0.2, 0.4]})["VisualQuality"] == 40
    assert formula("reward", reward={"reward": [0, math.log(3)]})["ImageRewardScore"] == 62.5
    assert depth_cosine(np.array([5.0, 7, 7]), np.array([1.0, 1, 9])) == pytest.approx(0.5**0.5)
    assert sample(ProbedClip(frames=31, fps=8), 16) == list(range(16))
    assert sample(ProbedClip(frames=31, fps=8), 32, rate=1) == [0, 8, 16, 24]
