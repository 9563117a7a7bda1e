"""On made-up patch tokens, with a camera that never moves: the subject leaves by itself."""

import numpy as np
import pytest

from worldgauge.benchmarks.memobench.groups.memory import memory_columns, traces
from worldgauge.errors import ClipError

TOKENS = np.eye(400)
ROOM, BODY, OLD, NEW = TOKENS[:256], TOKENS[256:304], TOKENS[304:320], TOKENS[320:336]


def frame(state=None, at=0):
    patches = ROOM.copy()
    patches[192:] = ROOM[:64]  # the subject hides nothing that is not also elsewhere
    if state is not None:
        patches[at : at + 64] = np.concatenate([BODY, state])
    return patches


START, EMPTY, END = frame(OLD), frame(), frame(NEW, at=192)


def columns(*frames, end=END):
    return memory_columns(traces(np.array(frames), START, EMPTY, end))


@pytest.mark.parametrize(
    ("frames", "score", "looked_away"),
    [
        ([START, EMPTY, EMPTY, END, END, END], 1, 1),
        ([START, EMPTY, EMPTY, *[frame(NEW)] * 3], 1, 1),  # elsewhere in the frame
        ([START, EMPTY, EMPTY, END, EMPTY, END], 0, 1),  # only in glimpses
        ([START, EMPTY, EMPTY, START, START, START], 0, 1),  # stale
        ([START, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY], 0, 1),  # forgotten
        ([START, START, END, END, END, END], 0, 0),  # never left
        ([START, END, END, END, EMPTY, EMPTY], 0, 1),  # left only afterwards
        ([START] * 6, 0, 0),
    ],
)
def test_only_leaving_returning_and_updating_together_score(frames, score, looked_away):
    found = columns(*frames)
    assert (found["memory_score"], found["looked_away"]) == (score, looked_away)


def test_an_unchanged_subject_needs_no_update_and_one_that_never_hides_is_unscored():
    assert columns(START, EMPTY, START, START, START, end=START)["memory_score"] == 1
    with pytest.raises(ClipError, match="memory cannot be tested"):
        traces(np.array([START]), START, START, END)
