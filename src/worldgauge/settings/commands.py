"""What holds for every command in a config: it is split into words as a shell would, but no shell runs it."""

import os
import re
import shlex
from collections.abc import Mapping

SECRET = re.compile(
    r"(--token|--[\w.-]*((api|access|secret)[-_]?keys?|(hf|api|auth|access)[-_]token|password|secret))(=|$)"
    r"|(\w*_)?(API)?(KEY|TOKEN)=|\w*(SECRET|PASSWORD)=|(.*=)?sk-[\w-]{8}|.*\bBearer ",
    re.IGNORECASE,
)
SHELL_OPERATORS = {"|", "||", "&", "&&", ";", ">", ">>", "2>&1"}
PLACEHOLDER = re.compile(r"\{(\w+)\}")


def require_plain_command(command: str) -> None:
    """Raises ValueError for a command that needs a shell, or that must not be written to the results."""
    words = shlex.split(command)
    if any(SECRET.match(word) for word in words):
        raise ValueError("must hold no key or token, since it is written to results; it gets the environment")
    if SHELL_OPERATORS.intersection(words):
        raise ValueError("runs without a shell; put pipes and chains of commands into a script")


def arguments(command: str, values: Mapping[str, object]) -> list[str]:
    """The values go in after the splitting, so that each stays one piece of text whatever it holds."""
    words = list(map(os.path.expanduser, shlex.split(command)))
    filled = [PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), word) for word in words]
    return ["env", *filled] if "=" in words[0] else filled
