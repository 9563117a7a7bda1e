"""The fast path gives the default's values, and is taken only where it wins."""

import copy
import logging

import pytest
import torch
from open_clip.transformer import ResidualAttentionBlock

from random_weights import models_with
from worldgauge.backbones import fast_linear

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
REAL_LINEAR = fast_linear._onednn_linear


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """Of oneDNN with a bias, which no race has. The clock says that oneDNN takes `calls.seconds`, and the default 1."""

    class Calls(list):
        seconds, is_racing = 0.5, False

    def counted(inputs, packed, bias):
        seen.is_racing = bias is None
        if bias is not None:
            seen.append(packed.shape)
        return REAL_LINEAR(inputs, packed, bias)

    def clock(work):
        seen.is_racing = False
        work()
        return seen.seconds if seen.is_racing else 1

    seen = Calls()
    monkeypatch.setattr(fast_linear, "_onednn_linear", counted)
    monkeypatch.setattr(fast_linear, "_seconds", clock)
    monkeypatch.setattr(fast_linear, "_onednn_wins", {})
    monkeypatch.setattr(logging.getLogger("worldgauge"), "propagate", True)
    fast_linear._is_available.cache_clear()
    yield seen
    fast_linear._is_available.cache_clear()


def difference(precision="float32", shape=(2, 20, 256)):
    torch.manual_seed(0)
    block, inputs = ResidualAttentionBlock(256, 4).eval(), torch.randn(shape[::-1]).permute(2, 1, 0)
    runtime = models_with({}, precision=precision).runtime
    expected = runtime.call("plain", copy.deepcopy(block), inputs)
    return float((runtime.call("placed", runtime.place(block), inputs) - expected).abs().max())


@pytest.mark.parametrize("shape", [(1, 1, 256), (2, 20, 256), (3, 100, 256)])
def test_every_linear_product_takes_it_with_the_same_values(calls, shape):
    assert difference(shape=shape) < 1e-5
    assert len(calls) == 6  # queries, keys and values too, which have no layer


def test_weights_are_packed_once_they_have_been_used_enough_and_give_the_same_values():
    layer, inputs = torch.nn.Linear(256, 256), torch.randn(20, 256)
    expected = layer(inputs).detach()
    models_with({}).runtime.place(layer)
    for use in range(fast_linear.USES_BEFORE_PACKING + 1):
        assert "packed" not in vars(layer.weight), use
        assert torch.allclose(layer(inputs), expected, atol=1e-5)
    assert vars(layer.weight)["packed"].is_mkldnn


def test_it_is_not_taken_where_it_is_slower_or_in_half_precision(calls, caplog):
    assert difference("bfloat16") == 0 and not calls
    calls.seconds = 2
    with caplog.at_level(logging.INFO, "worldgauge"):
        assert difference() == 0 and not calls
    assert "gains nothing" in caplog.text


def test_it_is_not_taken_where_its_values_are_wrong(monkeypatch):
    monkeypatch.setattr(fast_linear, "_onednn_linear", lambda *given: REAL_LINEAR(*given) * 1.01)
    times = iter([0, 1] * 99)
    monkeypatch.setattr(fast_linear, "_seconds", lambda _: next(times))
    assert difference() == 0


def test_a_torch_without_it_falls_back_and_says_why(calls, monkeypatch, caplog):
    monkeypatch.setattr(fast_linear, "_packed", lambda weight: torch.ops.mkldnn._gone(weight))
    assert difference() == 0 and not calls
    assert "default path" in caplog.text and "_gone" in caplog.text
