"""How much to send in one round, learnt from the service's refusals.

The service limits the tokens of all of an account's queued batches together, and does not tell how many are left.
"""

from worldgauge.judge.batches import packing


class QueueLimit:
    def __init__(self) -> None:
        self.most_lines = packing.MOST_LINES  # in one batch
        self.most_batches: int | None = None  # in the queue at once

    def note_all_accepted(self) -> None:
        """The queue may only have been full of batches that this key cannot see, so a halving must not last."""
        self.most_lines = min(2 * self.most_lines, packing.MOST_LINES)

    def note_some_refused(self, accepted: int) -> None:
        """A batch that is refused beside others may well fit once they have ended, so its size is kept."""
        self.most_batches = max(1, accepted)

    def note_refused_alone(self, lines: int) -> None:
        self.most_lines, self.most_batches = lines // 2, 1
