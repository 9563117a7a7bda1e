"""How a reply ended, read from the service's own document. Stored answers keep that document, and are read afresh."""

import re
from typing import Any

from worldgauge.judge.query import Finish

# The words of every chat server, Anthropic and Gemini. Some servers send none for a normal end.
NORMAL = {"", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "completed", "complete"}
CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "incomplete"}
REFUSED = {"refusal", "content_filter", "content_filtered", "sensitive", "safety", "recitation", "blocklist"}
REFUSED |= {"prohibited_content", "spii", "image_safety", "model_armor"}
# How services and gateways name a filter on content, in an error or in place of one of those words.
BLOCKED = re.compile(
    r"content[ _-]?(management[ _])?(filter|policy|safety|blocked|exists risk)|(bio|cyber|safety|usage)[ _]polic"
    r"|policy[ _]?violation|invalid_prompt|moderation|data_inspection_failed|guardrail|safety[ _](system|filter|check)"
    r"|flagged[ _](input|as|by|for)|(was|been) flagged|(blocked|filtered|rejected)\b[^.]{0,40}\b(safety|harmful)"
    r"|(prohibited|inappropriate|sensitive|unsafe|harmful)[ _]?content",
    re.IGNORECASE,
)


def finish_of(word: str) -> Finish:
    """Any word that is not known to mean a normal end leaves the text a fragment."""
    word = word.casefold()
    if word in NORMAL:
        return "stop"
    if word in CUT_OFF:
        return "length"
    return "refusal" if word in REFUSED or BLOCKED.search(word) else "interrupted"


def finish_word(body: Any) -> str:
    """The service's own word for the end. The embedded judge has none."""
    if not isinstance(body, dict):
        return ""
    if body.get("choices"):
        return str(body["choices"][0].get("finish_reason") or "")
    if body.get("candidates"):
        return str(body["candidates"][0].get("finishReason") or "")
    if "output" in body:
        return _responses_word(body)
    return str(body.get("stop_reason") or "")


def _responses_word(body: dict[str, Any]) -> str:
    if body.get("status") == "incomplete":
        return str((body.get("incomplete_details") or {}).get("reason") or "incomplete")
    messages = [item for item in body["output"] if item["type"] == "message"]
    return str(messages[-1].get("status") or "") if messages else ""
