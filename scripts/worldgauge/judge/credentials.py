"""The judge's key, which lives only in the environment."""

import os

from worldgauge.errors import UserError
from worldgauge.settings.judge import OWN_URLS, JudgeSettings

KEY_VARIABLES = {"gemini": "GEMINI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
NO_KEY = "EMPTY"  # the SDKs insist on one, though a local server may need none


def key_variable(judge: JudgeSettings) -> str:
    return judge.api_key_env or KEY_VARIABLES.get(judge.provider, "OPENAI_API_KEY")


def api_key(judge: JudgeSettings) -> str:
    if judge.serve and not judge.api_key_env:
        return NO_KEY  # a key that is meant for OpenAI is none of its business
    key = os.environ.get(key_variable(judge), "").strip()
    if not key and judge.url in OWN_URLS.values():
        raise UserError(f"The {judge.provider} judge needs a key. Set the variable {key_variable(judge)}.")
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{key_variable(judge)} holds characters that no key has. Copy the key again.")
    return key or NO_KEY
