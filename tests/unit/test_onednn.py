"""oneDNN is chosen by the processor alone. It gives the default's values, and the same bytes every time."""

import copy
import logging

import pytest
import torch
from open_clip.transformer import ResidualAttentionBlock

from random_weights import models_with
from worldgauge.backbones import onednn

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")


@pytest.fixture
def passes(monkeypatch):
    """On a processor of the given kind: the default's result, several of ours, and oneDNN's calls in each of those."""
    calls, real = [], torch.ops.mkldnn._linear_pointwise
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", lambda *given: calls.append(1) or real(*given))

    def run(is_amd=True, instructions="AVX512", precision="float32", shape=(2, 20, 256)):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"sse4a": is_amd})
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: instructions)
        torch.manual_seed(0)
        block, inputs = ResidualAttentionBlock(256, 4).eval(), torch.randn(shape[::-1]).permute(2, 1, 0)
        runtime = models_with({}, precision=precision).runtime
        expected = runtime.call("plain", copy.deepcopy(block).requires_grad_(False), inputs)
        runtime.place(block)
        calls.clear()
        results = [runtime.call("placed", block, inputs) for _ in range(3)]
        return expected, results, len(calls) / len(results)

    onednn._is_available.cache_clear()
    yield run
    onednn._is_available.cache_clear()


@pytest.mark.parametrize("shape", [(1, 1, 256), (2, 20, 256), (3, 100, 256)])
def test_amd_with_avx512_takes_it_from_the_first_call_with_the_same_values(passes, shape):
    expected, results, calls = passes(shape=shape)
    assert calls == 3 and (results[0] - expected).abs().max() < 1e-5
    assert all(torch.equal(results[0], later) for later in results[1:])


@pytest.mark.parametrize("case", [{"is_amd": False}, {"instructions": "AVX2"}, {"precision": "bfloat16"}])
def test_other_processors_and_half_precision_keep_the_default(passes, case):
    expected, results, calls = passes(**case)
    assert not calls and torch.equal(results[0], expected)


def test_a_torch_without_it_falls_back_and_says_why(passes, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("worldgauge"), "propagate", True)
    monkeypatch.setattr(torch.ops.mkldnn, "_reorder_linear_weight", lambda *given: torch.ops.mkldnn._gone(*given))
    expected, results, calls = passes()
    assert not calls and torch.equal(results[0], expected)
    assert "default path" in caplog.text and "_gone" in caplog.text
