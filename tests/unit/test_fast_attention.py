"""The fast attention gives the default's values, and is taken only where it applies and wins."""

import logging
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import Dinov2Config, Dinov2Model, Idefics3VisionConfig, SmolVLMVisionConfig
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.models.idefics3.modeling_idefics3 import Idefics3VisionTransformer
from transformers.models.smolvlm.modeling_smolvlm import SmolVLMVisionTransformer

from scripted_clock import ScriptedClock
from worldgauge.backbones import fast_attention, racing

REAL_CONVOLVED = fast_attention._convolved
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "image_size": 56, "patch_size": 14}
ENCODER = SimpleNamespace(is_causal=False)


@pytest.fixture(autouse=True)
def way(monkeypatch):
    """The clock says that each call of the convolutions adds `way.seconds - 1` to the default's 1."""
    own, clock = SimpleNamespace(seconds=0.5, calls=0, error=1.0), ScriptedClock()

    def counted(*inputs):
        own.calls += 1
        clock.take(own.seconds)
        return REAL_CONVOLVED(*inputs) * own.error

    monkeypatch.setattr(fast_attention, "_convolved", counted)
    monkeypatch.setattr(racing, "time", clock)
    monkeypatch.setattr(logging.getLogger("worldgauge"), "propagate", True)
    fast_attention._race.cache_clear()
    yield own
    fast_attention._race.cache_clear()


def both(way, shape=(2, 4, 9, 8), module=ENCODER, mask=None):
    """Ours, after its race, and the default's."""
    inputs = torch.randn(3, *shape, generator=torch.Generator().manual_seed(1))
    for _ in range(2 * racing.ROUNDS):
        fast_attention._attention(module, *inputs, mask, scaling=0.3)
    way.calls = 0
    functions = fast_attention._attention, sdpa_attention_forward
    return [function(module, *inputs, mask, scaling=0.3)[0] for function in functions]


def test_any_shape_gives_the_defaults_values(way):
    @given(st.tuples(st.integers(1, 3), st.integers(1, 5), st.integers(1, 40), st.integers(1, 16)))
    def check(shape):
        torch.testing.assert_close(*both(way, shape))
        assert way.calls == shape[0]

    check()


def test_many_tokens_go_a_few_heads_at_a_time_and_too_many_take_the_default(way, monkeypatch):
    monkeypatch.setattr(fast_attention, "MOST_SCORES", 3 * 9 * 9)
    torch.testing.assert_close(*both(way))
    assert way.calls == 4  # three heads and one, of each image
    assert torch.equal(*both(way, (2, 4, 16, 8))) and not way.calls


@pytest.mark.parametrize(
    ("network", "config"),
    [
        (Dinov2Model, Dinov2Config),
        (SmolVLMVisionTransformer, SmolVLMVisionConfig),
        (Idefics3VisionTransformer, Idefics3VisionConfig),
    ],
)
def test_each_encoder_takes_it_with_the_same_values(way, network, config):
    torch.manual_seed(0)
    encoder, images = network(config(**SMALL)).eval(), torch.randn(2, 3, 56, 56)
    expected = encoder(images).last_hidden_state
    encoder.set_attn_implementation(fast_attention.NAME)
    for _ in range(racing.ROUNDS):
        torch.testing.assert_close(encoder(images).last_hidden_state, expected)
    way.calls = 0
    torch.testing.assert_close(encoder(images).last_hidden_state, expected)
    assert way.calls == 4  # two images in two layers


def test_a_padded_image_keeps_its_mask(way):
    encoder, images = SmolVLMVisionTransformer(SmolVLMVisionConfig(**SMALL)).eval(), torch.randn(1, 3, 56, 56)
    shown = torch.ones(1, 4, 4, dtype=torch.bool)
    shown[:, 3] = False
    expected = encoder(images, shown).last_hidden_state
    encoder.set_attn_implementation(fast_attention.NAME)
    assert torch.equal(encoder(images, shown).last_hidden_state, expected) and not way.calls


def test_it_is_not_taken_for_text_or_in_half_precision(way):
    assert torch.equal(*both(way, module=SimpleNamespace(is_causal=True))) and not way.calls
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(*both(way))
    assert not way.calls


@pytest.mark.parametrize(("fault", "reason"), [({"seconds": 2}, "Using torch"), ({"error": 1.01}, "other values")])
def test_it_is_not_taken_where_it_is_slower_or_wrong(way, caplog, fault, reason):
    vars(way).update(fault)
    with caplog.at_level(logging.DEBUG, "worldgauge"):
        assert torch.equal(*both(way)) and not way.calls
    assert reason in caplog.text
