"""Errors that are shown to users as a message, without a traceback."""

AFFECTS_FEATURES = False


class UserError(Exception):
    """Stops the run. The message names the file or setting, the cause and the remedy."""


class ClipError(Exception):
    """Leaves one clip unscored; the run goes on. The message is the reason in the results."""


def some_of(names: list[str], most: int = 5) -> str:
    """A list short enough for a message."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
