"""Seeded random checkpoints of the real architectures, shrunk, in their makers' file formats and key layouts."""

import string
import warnings

import lpips
import open_clip
import torch
import transformers as tf
from safetensors.torch import save_file
from torchvision.models import alexnet, vgg16
from torchvision.models.optical_flow import raft_large

from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models
from worldgauge.backbones.weights import source_of
from worldgauge.settings.root import BackboneSettings

SMALL = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
LETTERS = list(string.ascii_lowercase + ".,()")


def models_with(weights, **settings):
    config = BackboneSettings(weights=weights, **settings)
    return Models(config, {name: fetch(source_of(name, config)) for name in weights}, 2)


def write_weights(folder, names=None):
    """Returns the paths, as `backbones.weights` takes them."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names or WRITERS:
        torch.manual_seed(0)
        with warnings.catch_warnings(action="ignore"):
            WRITERS[name](folder / name)
    return {name: str(folder / name) for name in names or WRITERS}


def seeded_lpips(path):
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        network = lpips.LPIPS(net="alex", pnet_rand=True, verbose=False)
    torch.save(network.state_dict(), path)
    return str(path)


def _trunk(architecture):
    with torch.device("meta"):  # the classifier is most of the file, and unused
        features = architecture().features
    features.to_empty(device="cpu").apply(lambda layer: getattr(layer, "reset_parameters", bool)())
    return {f"features.{key}": tensor for key, tensor in features.state_dict().items()}


def _clip(architecture, **vision):
    def write(path):
        config = open_clip.get_model_config(architecture)
        config["text_cfg"] |= {"width": 64, "heads": 1, "layers": 1}
        config["vision_cfg"] |= vision
        save_file(open_clip.CLIP(**config).state_dict(), path)

    return write


def _linear(prefix, inputs, outputs):
    return {f"{prefix}.weight": torch.randn(outputs, inputs) / inputs**0.5, f"{prefix}.bias": torch.randn(outputs) / 10}


def _norm(prefix, width):
    return {f"{prefix}.weight": 1 + torch.randn(width) / 10, f"{prefix}.bias": torch.randn(width) / 10}


def _head(prefix, width):
    sizes = (width, 1024, 128, 64, 16, 1)
    return {
        k: v for n, a, b in zip("02467", sizes, sizes[1:], strict=False) for k, v in _linear(prefix + n, a, b).items()
    }


def image_reward_state(vision=128, text=64):
    """Spelt out, since these names are the ImageReward package's and not transformers'."""
    eye, words = "blip.visual_encoder.", "blip.text_encoder."
    state = {eye + "cls_token": torch.randn(1, 1, vision), eye + "pos_embed": torch.randn(1, 197, vision)}
    state |= {eye + "patch_embed.proj.weight": torch.randn(vision, 3, 16, 16) / 28}
    state |= {eye + "patch_embed.proj.bias": torch.randn(vision)}
    for name in ("norm", "blocks.0.norm1", "blocks.0.norm2"):
        state |= _norm(eye + name, vision)
    for name, (a, b) in {"attn.qkv": (1, 3), "attn.proj": (1, 1), "mlp.fc1": (1, 4), "mlp.fc2": (4, 1)}.items():
        state |= _linear(f"{eye}blocks.0.{name}", a * vision, b * vision)
    state |= {words + "embeddings.word_embeddings.weight": torch.randn(30524, text)}
    state |= {words + "embeddings.position_embeddings.weight": torch.randn(512, text)}
    state |= {words + "embeddings.position_ids": torch.arange(512)[None]} | _norm(words + "embeddings.LayerNorm", text)
    layer = words + "encoder.layer.0."
    for block, source in {"attention": text, "crossattention": vision}.items():
        for name, width in {"self.query": text, "self.key": source, "self.value": source, "output.dense": text}.items():
            state |= _linear(f"{layer}{block}.{name}", width, text)
        state |= _norm(f"{layer}{block}.output.LayerNorm", text)
    state |= _linear(layer + "intermediate.dense", text, 4 * text) | _linear(layer + "output.dense", 4 * text, text)
    unused = _linear("blip.vision_proj", vision, 256) | _linear("blip.text_proj", text, 256)
    return state | _norm(layer + "output.LayerNorm", text) | _head("mlp.layers.", text) | unused


def _bert_tokenizer():
    # Grounding DINO finds the ends of phrases by BERT's own ids for these marks.
    fixed = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: "."}
    pieces = iter([*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)])
    return tf.BertTokenizer(vocab={fixed.get(i) or next(pieces, f"[unused{i}]"): i for i in range(1100)})


def _clip_tokenizer():
    tokens = [*LETTERS, *(f"{letter}</w>" for letter in LETTERS), "<|startoftext|>", "<|endoftext|>"]
    return tf.CLIPTokenizer(vocab={token: index for index, token in enumerate(tokens)}, merges=[])


def _clip_text(positions):
    ids = {"vocab_size": 2 * len(LETTERS) + 2, "bos_token_id": 2 * len(LETTERS), "eos_token_id": 2 * len(LETTERS) + 1}
    return {**SMALL, **ids, "num_hidden_layers": 1, "max_position_embeddings": positions, "projection_dim": 32}


def _save(path, *parts):
    for part in parts:
        part.save_pretrained(path)


def _dinov2(path):
    _save(
        path,
        tf.Dinov2Model(tf.Dinov2Config(hidden_size=32, num_attention_heads=2, num_hidden_layers=1, image_size=518)),
    )


def _depth_anything(path):
    taps = {"num_hidden_layers": 4, "out_indices": [1, 2, 3, 4], "reshape_hidden_states": False}
    backbone = tf.Dinov2Config(hidden_size=32, num_attention_heads=2, image_size=518, **taps)
    necks = {"reassemble_hidden_size": 32, "neck_hidden_sizes": [8] * 4, "fusion_hidden_size": 8, "head_hidden_size": 8}
    model = tf.DepthAnythingForDepthEstimation(
        tf.DepthAnythingConfig(backbone_config=backbone, initializer_range=0.2, **necks)
    )
    sizing = {"size": {"height": 140, "width": 140}, "keep_aspect_ratio": True, "ensure_multiple_of": 14}
    _save(path, model, tf.DPTImageProcessorPil(**sizing))


def _sam3(path):
    vit = {**SMALL, "num_hidden_layers": 2, "image_size": 112, "pretrain_image_size": 56, "window_size": 4}
    config = tf.Sam3Config(
        vision_config={
            "backbone_config": vit | {"global_attn_indexes": [1], "model_type": "sam3_vit_model"},
            "fpn_hidden_size": 32,
        },
        text_config=_clip_text(32),
        geometry_encoder_config={**SMALL, "num_layers": 1},
        detr_encoder_config={**SMALL, "num_layers": 1},
        detr_decoder_config={**SMALL, "num_layers": 1, "num_queries": 5},
        mask_decoder_config={"hidden_size": 32, "num_attention_heads": 2},
    )
    _save(path, tf.Sam3Model(config), tf.Sam3ImageProcessor(size={"height": 112, "width": 112}), _clip_tokenizer())


def _grounding_dino(path):
    swin = tf.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_indices=[2, 3, 4])
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
    bert = {**SMALL, "num_hidden_layers": 1, "vocab_size": 1100}
    config = tf.GroundingDinoConfig(backbone_config=swin, text_config=bert, num_queries=5, **sizes)
    images = tf.GroundingDinoImageProcessor(size={"shortest_edge": 128, "longest_edge": 213})
    _save(path, tf.GroundingDinoForObjectDetection(config), tf.GroundingDinoProcessor(images, _bert_tokenizer()))


def _clip4clip(path):
    vision = {**SMALL, "num_hidden_layers": 1, "projection_dim": 32}
    _save(
        path,
        tf.CLIPModel(tf.CLIPConfig(text_config=_clip_text(77), vision_config=vision, projection_dim=32)),
        _clip_tokenizer(),
    )


def _mapanything(path):
    path.mkdir(exist_ok=True)
    (path / "config.json").write_text("{}")


WRITERS = {
    "raft": lambda path: torch.save(raft_large(weights=None).state_dict(), path),
    "lpips": lambda path: torch.save(_trunk(alexnet), path),
    "lpips_vgg": lambda path: torch.save(_trunk(vgg16), path),
    "dinov2": _dinov2,
    "clip_l14": _clip("ViT-L-14", width=64, layers=1),
    "clip_b32": _clip("ViT-B-32", width=64, layers=1),
    "clip_rn50": _clip("RN50", width=8, layers=[1, 1, 1, 1]),
    "aesthetic": lambda path: torch.save(_head("layers.", 768) | {"layers.7.bias": torch.tensor([5.0])}, path),
    "clipiqa": lambda path: torch.save(torch.randn(2, 16, 64) / 50, path),
    "image_reward": lambda path: torch.save(image_reward_state(), path),
    "bert_tokenizer": lambda path: _bert_tokenizer().backend_tokenizer.save(str(path)),
    "depth_anything": _depth_anything,
    "sam3": _sam3,
    "mapanything": _mapanything,
    "grounding_dino": _grounding_dino,
    "clip4clip": _clip4clip,
}
