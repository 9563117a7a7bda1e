"""Tiny, randomly initialised chat models, saved as the hub has them. Each byte of a text is one token."""

import torch
import transformers as tf
from tokenizers import pre_tokenizers

QWENS = ("qwen3_5", "qwen3_vl", "qwen2_5_vl")
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
SPECIAL += ["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
# Qwen's turns and marks. As in Qwen3.5, the prompt opens the thinking, but here only on request.
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
    "{% if part.type == 'text' %}{{ part.text }}{% else %}<|vision_start|><|{{ part.type }}_pad|><|vision_end|>"
    "{% endif %}{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% if enable_thinking %}<think>\n{% endif %}{% endif %}"
)


def tiny_model(folder, family="qwen3_5", seed=0, context=32_768):
    """`family` is one of QWENS, or `llava`, which has no video input."""
    vocabulary = {letter: number for number, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = tf.Qwen2Tokenizer(vocab=vocabulary, merges=[], eos_token="<|im_end|>")
    tokenizer.add_tokens(SPECIAL, special_tokens=True)
    tokenizer.add_tokens(["<think>", "</think>"])
    ids = dict(zip(SPECIAL, tokenizer.convert_tokens_to_ids(SPECIAL), strict=True))
    text = {"vocab_size": len(tokenizer), "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": context}
    # Large weights make each reply depend on all of its prompt.
    text |= {"initializer_range": 0.3, "bos_token_id": None, "eos_token_id": ids["<|endoftext|>"]}
    config, processor = (_llava if family == "llava" else _qwen)(family, text, tokenizer, ids)
    torch.manual_seed(seed)
    tf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def _qwen(family, text, tokenizer, ids):
    text["rope_parameters"] = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2]}
    vision = {"depth": 2, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}
    vision |= {"patch_size": 16, "initializer_range": 0.3}
    if family == "qwen2_5_vl":
        vision |= {"fullatt_block_indexes": [1], "window_size": 64}
    else:
        text["head_dim"], vision["num_position_embeddings"] = 16, 16
    if family == "qwen3_vl":
        vision["deepstack_visual_indexes"] = [0, 1]
    if family == "qwen3_5":
        text["rope_parameters"]["partial_rotary_factor"] = 1.0
        text |= {"layer_types": ["linear_attention", "full_attention"], "linear_num_value_heads": 2}
        text |= {"linear_num_key_heads": 2, "linear_key_head_dim": 8, "linear_value_head_dim": 8}
    tokens = {f"{kind}_token_id": ids[f"<|{kind}_pad|>"] for kind in ("image", "video")}
    tokens |= {f"vision_{end}_token_id": ids[f"<|vision_{end}|>"] for end in ("start", "end")}
    config = tf.AutoConfig.for_model(family, text_config=text, vision_config=vision, **tokens)
    sizes = {"patch_size": 16, "size": {"shortest_edge": 32 * 32, "longest_edge": 64 * 64 * 32}}
    is_older = family == "qwen2_5_vl"
    videos = (tf.Qwen2VLVideoProcessor if is_older else tf.Qwen3VLVideoProcessor)(**sizes)
    kind = tf.Qwen2_5_VLProcessor if is_older else tf.Qwen3VLProcessor
    return config, kind(tf.Qwen2VLImageProcessor(**sizes), tokenizer, videos, chat_template=TEMPLATE)


def _llava(family, text, tokenizer, ids):
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = tf.LlavaConfig(
        vision_config=tf.CLIPVisionConfig(**vision, image_size=32, patch_size=16),
        text_config=tf.LlamaConfig(**text),
        image_token_index=ids["<|image_pad|>"],
    )
    images = tf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32})
    options = {"vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
    return config, tf.LlavaProcessor(
        images, tokenizer, 16, chat_template=TEMPLATE, image_token="<|image_pad|>", **options
    )
