"""The fast path gives the default's values, and is taken only where it wins."""

import copy
import logging
from types import SimpleNamespace

import pytest
import torch
from open_clip.transformer import ResidualAttentionBlock

from random_weights import models_with
from scripted_clock import ScriptedClock
from worldgauge.backbones import fast_linear, racing

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
REAL_LINEAR = fast_linear._onednn_linear


@pytest.fixture(autouse=True)
def way(monkeypatch):
    """Counts oneDNN's calls. The clock says that one takes `way.seconds(rows)`, and the default 1."""
    own, clock = SimpleNamespace(seconds=lambda rows: 0.5, calls=0, error=1.0), ScriptedClock()

    def counted(inputs, weight, bias):
        own.calls += 1
        clock.take(own.seconds(inputs[..., 0].numel()))
        return REAL_LINEAR(inputs, weight, bias) * own.error

    monkeypatch.setattr(fast_linear, "_onednn_linear", counted)
    monkeypatch.setattr(racing, "time", clock)
    monkeypatch.setattr(logging.getLogger("worldgauge"), "propagate", True)
    fast_linear._race.cache_clear()
    fast_linear._is_available.cache_clear()
    yield own
    fast_linear._race.cache_clear()
    fast_linear._is_available.cache_clear()


def difference(way, precision="float32", shape=(2, 20, 256)):
    """From the default's values, on a pass after the races. `way.calls` are those of that pass."""
    torch.manual_seed(0)
    block, inputs = ResidualAttentionBlock(256, 4).eval(), torch.randn(shape[::-1]).permute(2, 1, 0)
    runtime = models_with({}, precision=precision).runtime
    expected = runtime.call("plain", copy.deepcopy(block), inputs)
    runtime.place(block)
    for _ in range(2 * racing.ROUNDS):
        way.calls = 0
        result = runtime.call("placed", block, inputs)
        assert (result - expected).abs().max() < 1e-5
    return float((result - expected).abs().max())


@pytest.mark.parametrize("shape", [(1, 1, 256), (2, 20, 256), (3, 100, 256)])
def test_every_linear_product_takes_it_with_the_same_values(way, shape):
    assert difference(way, shape=shape) < 1e-5
    assert way.calls == 6  # queries, keys and values too, which have no layer


def test_weights_are_packed_once_they_have_been_used_enough_and_give_the_same_values(way):
    layer, inputs = torch.nn.Linear(256, 256), torch.randn(20, 256)
    expected = layer(inputs).detach()
    models_with({}).runtime.place(layer)
    way.calls = 0
    for _ in range(2 * fast_linear.USES_BEFORE_PACKING):
        assert torch.allclose(layer(inputs), expected, atol=1e-5)
        assert ("packed" in vars(layer.weight)) == (way.calls > fast_linear.USES_BEFORE_PACKING)
    assert vars(layer.weight)["packed"].is_mkldnn


def test_it_is_not_taken_where_it_is_slower_or_in_half_precision(way, caplog):
    assert difference(way, "bfloat16") == 0 and not way.calls
    way.seconds = lambda rows: 2
    with caplog.at_level(logging.DEBUG, "worldgauge"):
        assert difference(way) == 0 and not way.calls
    assert "Using torch's default for 256x256 linear layers on 32 to 63 tokens" in caplog.text


def test_a_win_on_few_rows_does_not_stand_for_many(way):
    way.seconds = lambda rows: 0.85 if rows < 512 else 1.15  # as on a Zen 3
    assert difference(way, shape=(1, 257, 256)) < 1e-5 and way.calls == 6
    assert difference(way, shape=(5, 257, 256)) == 0 and not way.calls


def test_it_is_not_taken_where_its_values_are_wrong(way):
    way.error = 1.01
    assert difference(way) == 0 and not way.calls


def test_a_torch_without_it_falls_back_and_says_why(way, monkeypatch, caplog):
    monkeypatch.setattr(fast_linear, "_packed", lambda weight: torch.ops.mkldnn._gone(weight))
    assert difference(way) == 0 and not way.calls
    assert "default path" in caplog.text and "_gone" in caplog.text
