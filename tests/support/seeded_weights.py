"""Full-size checkpoints in their makers' layouts, with the seeded values on which the makers' own code was run."""

import json
import math
import re
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
import transformers as tf
from safetensors.torch import save_file

from worldgauge.backbones.preprocess import IMAGENET

SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def write_seeded(layouts, name, folder):
    """`layouts` holds `<name>.keys.json`, which gives each key's shape and type. Returns the checkpoint's path."""
    layout = json.loads((layouts / f"{name}.keys.json").read_text())
    with ThreadPoolExecutor(2) as pool:
        state = dict(zip(layout, pool.map(lambda key: _tensor(name, key, *layout[key]), layout), strict=True))
    path = folder / name
    if name == "depth_anything":
        _write_depth_folder(state, path)
    elif name.startswith("clip_"):
        save_file(state, path)
    else:
        torch.save(state["ctx"] if name == "clipiqa" else state, path)
    return str(path)


def write_tokenizer(prompts, folder):
    """An uncased BERT tokenizer that knows just the words of these prompts."""
    words = sorted({word for prompt in prompts for word in re.findall(r"\w+|[^\w\s]", prompt.lower())})
    vocabulary = {token: number for number, token in enumerate([*SPECIAL_TOKENS, *words])}
    tf.BertTokenizer(vocab=vocabulary).backend_tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder / "tokenizer.json")


def _tensor(name, key, shape, dtype):
    if dtype == "int64":
        return torch.arange(math.prod(shape)).reshape(shape)
    noise = np.random.default_rng(zlib.crc32(key.encode())).standard_normal(shape)
    return torch.from_numpy(np.asarray(_scaled(name, key, noise)).astype(np.float16)).float()


def _scaled(name, key, noise):
    """So that activations keep a usual size through the whole depth of a network."""
    if key.endswith("logit_scale"):
        return np.full(noise.shape, math.log(100))
    if (name, key) == ("aesthetic", "layers.7.bias"):
        return np.full(noise.shape, 5.0)
    if (name, key) == ("aesthetic", "layers.0.weight"):
        return noise
    if key.endswith("crossattention.output.dense.weight"):
        return noise / math.sqrt(noise.shape[-1]) / 4
    if noise.ndim == 4:
        return noise / math.sqrt(math.prod(noise.shape[1:]))
    if noise.ndim in (2, 3):
        return noise / math.sqrt(noise.shape[-1])
    return 1 + noise / 10 if key.endswith(("weight", "running_var", "lambda1")) else noise / 50


def _write_depth_folder(state, folder):
    taps = {"out_indices": [3, 6, 9, 12], "reshape_hidden_states": False}
    backbone = tf.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518, **taps)
    tf.DepthAnythingConfig(backbone_config=backbone).save_pretrained(folder)
    sizing = {"size": {"height": 518, "width": 518}, "keep_aspect_ratio": True, "ensure_multiple_of": 14}
    tf.DPTImageProcessorPil(**sizing, resample=3, image_mean=IMAGENET[0], image_std=IMAGENET[1]).save_pretrained(folder)
    save_file(state, folder / "model.safetensors")
