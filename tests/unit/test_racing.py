"""A race does little work twice, and oneDNN wins it only by a clear gain with the same values."""

import logging

import pytest
import torch

from scripted_clock import ScriptedClock
from worldgauge.backbones import racing

TURNS = "do" + "od" * (racing.ROUNDS - 1)


@pytest.fixture
def ways_taken(monkeypatch, caplog):
    """Runs a race of twelve calls, and spells out who worked: `o` for oneDNN, `d` for the default."""
    clock = ScriptedClock()
    monkeypatch.setattr(racing, "time", clock)
    monkeypatch.setattr(logging.getLogger("worldgauge"), "propagate", True)
    caplog.set_level(logging.DEBUG, "worldgauge")

    def run(onednn_seconds, onednn_value=1.0, sizes=(1,) * 12):
        race, taken, seconds = racing.Race("a product"), [], iter(onednn_seconds)

        def onednn(size):
            taken.append("o")
            clock.take(next(seconds) * size)
            return torch.tensor(onednn_value)

        def default(size):
            taken.append("d")
            clock.take(size)
            return torch.tensor(1.0)

        for size in sizes:
            assert race.run(lambda size=size: onednn(size), lambda size=size: default(size), size) == 1
        return "".join(taken)

    return run


def test_a_clear_winner_does_the_rest_even_after_a_slow_start(ways_taken, caplog):
    assert ways_taken([9] + [0.9] * 12) == TURNS + "ooooo"
    assert caplog.messages == ["Using oneDNN for a product: oneDNN took 0.90 of the default's time"]


@pytest.mark.parametrize("seconds", [0.97, 1, 2])
def test_without_a_clear_gain_the_default_does_the_rest(ways_taken, caplog, seconds):
    assert ways_taken([seconds] * 12) == TURNS + "ddddd"
    assert caplog.text.count("Using torch's default for a product") == 1


def test_getting_the_smaller_calls_is_no_win(ways_taken):
    assert ways_taken([1.2] * 12, sizes=(7, 4) * 6) == TURNS + "ddddd"


@pytest.mark.parametrize("value", [1.001, float("nan")])
def test_a_wrong_value_is_never_returned_and_ends_the_race(ways_taken, caplog, value):
    assert ways_taken([0.1] * 12, value) == "do" + "d" * 11
    assert "gives other values on a product" in caplog.text
