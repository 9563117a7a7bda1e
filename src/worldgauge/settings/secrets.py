"""Keeps a config's secrets out of files. Snakemake writes the config into each job's script, and results quote it.

Nobody can tell which text in a judge's `extra_body` is a secret. So each travels in the environment, and a stand-in
takes its place in the config. No other setting has a use for a secret, so one that is recognised there is refused.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest

VARIABLE_PREFIX = "WORLDGAUGE_HIDDEN_"
STAND_IN = re.compile(r"\(hidden ([0-9a-f]{12})\)")
# The usual choices of the APIs, which a reader of the results wants to see.
PLAIN_WORDS = {"", "none", "minimal", "low", "medium", "high", "xhigh", "max", "auto", "enabled", "disabled"}
PLAIN_WORDS |= {"adaptive", "default", "flex", "priority", "text", "json_object", "json_schema"}
SECRET_NAME = re.compile(r"(key|token|secret|password|passwd|auth|authorization|credentials?|signature)$", re.I)
SECRET_SHAPE = re.compile(
    r"://[^/\s:]*:[^/\s@]*@|://\S*[?&][\w-]*(?i:key|token|secret|password|sig|signature)="
    r"|(?<![\w-])(sk-[\w-]{0,40}[A-Za-z0-9]{20}|AIza[\w-]{35}|(hf|gh[pousr])_[A-Za-z0-9]{30})"
)
SHORTEST_KEY = 12  # a shorter value of a variable, or one without a digit, may be an ordinary word


def concealed(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config as it may be written to a file. The processes that this one starts can still reveal it."""
    keys = [value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name)]
    keys = [key for key in keys if len(key) >= SHORTEST_KEY and not key.startswith("/") and re.search(r"\d", key)]

    def conceal(path: tuple[str, ...], value: Any) -> Any:
        if "extra_body" in path[1:4]:  # down to <target>.judges.<name>.extra_body
            return _stand_in(value) if _may_be_secret(path[-1], value) else value
        if isinstance(value, str) and (SECRET_SHAPE.search(value) or any(key in value for key in keys)):
            raise UserError(
                f"{'.'.join(path)} holds a key or a password, which would be written to the results. Take it out; "
                "a judge's key belongs in the variable that judge.api_key_env names."
            )
        return value

    return dict(_mapped(config, conceal))


def revealed(extra_body: Mapping[str, Any]) -> dict[str, Any]:
    """As the user wrote it."""
    return dict(_mapped(extra_body, lambda _, value: _behind(value)))


def hidden_texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Those of an `extra_body`, each with the name of its field."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from hidden_texts(inner, str(key))
    elif isinstance(value, list):
        for inner in value:
            yield from hidden_texts(inner, name)
    elif isinstance(value, str) and STAND_IN.fullmatch(value):
        yield name, str(_behind(value))


def _may_be_secret(name: str, value: Any) -> bool:
    if isinstance(value, str):
        return value not in PLAIN_WORDS and not STAND_IN.fullmatch(value)
    return type(value) is int and bool(SECRET_NAME.search(name))


def _stand_in(value: str | int) -> str:
    mark = digest(value)[:12]
    os.environ[VARIABLE_PREFIX + mark] = json.dumps(value)
    return f"(hidden {mark})"


def _behind(value: Any) -> Any:
    found = STAND_IN.fullmatch(value) if isinstance(value, str) else None
    if not found:
        return value
    if VARIABLE_PREFIX + found[1] not in os.environ:
        raise UserError(f"judge.extra_body has {value} in place of a text. Run the config that holds the text itself.")
    return json.loads(os.environ[VARIABLE_PREFIX + found[1]])


def _mapped(value: Any, change: Callable[[tuple[str, ...], Any], Any], path: tuple[str, ...] = ()) -> Any:
    if isinstance(value, Mapping):
        return {key: _mapped(inner, change, (*path, str(key))) for key, inner in value.items()}
    if isinstance(value, list):
        return [_mapped(inner, change, path) for inner in value]
    return change(path, value)
