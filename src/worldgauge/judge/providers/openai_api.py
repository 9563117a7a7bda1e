"""OpenAI's two APIs: chat completions, which many other servers speak too, and Responses, for its pro models."""

from abc import abstractmethod
from typing import Any

import openai

from worldgauge.judge.attachments import Blob
from worldgauge.judge.credentials import api_key
from worldgauge.judge.prompt_cache import prefix_key, shared_pieces
from worldgauge.judge.providers import Provider
from worldgauge.judge.providers.connection import LARGEST_REPLY_MB, http_client, post_json, without_nulls
from worldgauge.judge.query import Reply, Request, WireFormat
from worldgauge.judge.responses import BLOCKED, finish_of, finish_word
from worldgauge.settings import serve_command
from worldgauge.settings.judge import JudgeSettings


def openai_client(judge: JudgeSettings, largest_reply_mb: int = LARGEST_REPLY_MB) -> openai.OpenAI:
    return openai.OpenAI(
        api_key=api_key(judge),
        base_url=judge.url,
        max_retries=0,
        timeout=judge.timeout_seconds,
        http_client=http_client(judge, largest_reply_mb),
    )


class OpenAIProvider(Provider):
    """A line of a batch has the same path and body as a live request, and the same document for a reply."""

    path: str

    def __init__(self, judge: JudgeSettings) -> None:
        self._judge, self._client = judge, openai_client(judge)

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        body, security = self.body(request, pieces), {"bearer_auth": True}  # and never the SDK's admin key
        return post_json(openai, self._client, self.path, body, self.read, security=security)

    @abstractmethod
    def body(self, request: Request, pieces: list[str | Blob]) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, body: Any) -> Reply:
        """Raises ValueError, or fails to look a field up, if the document holds no answer."""

    def _use_cache(self, request: Request, content: Any) -> dict[str, Any]:
        """Returns the fields for the prompt cache, and marks the end of the shared start in the message's `content`."""
        if not request.shared_parts:
            return {}
        # The key leads the requests to the machine that has their prefix.
        fields: dict[str, Any] = {"prompt_cache_key": prefix_key(request)}
        if self._judge.marks_cache_prefixes:
            content[shared_pieces(request) - 1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
            fields["prompt_cache_options"] = {"mode": "explicit"}  # or the rest is written too, at a surcharge
        return fields


class ChatProvider(OpenAIProvider):
    path = "/chat/completions"

    def __init__(self, judge: JudgeSettings) -> None:
        super().__init__(judge)
        usual = "max_completion_tokens" if judge.is_at_openai else "max_tokens"
        self._cap_field = judge.max_tokens_field or usual

    def body(self, request: Request, pieces: list[str | Blob]) -> dict[str, Any]:
        sampling, wire_format = request.sampling, request.wire_format
        is_text = all(isinstance(piece, str) for piece in pieces) and not wire_format.text_as_parts
        content = "".join(map(str, pieces)) if is_text else [_chat_part(piece) for piece in pieces]
        instructions = [_chat_part(request.system)] if wire_format.system_as_parts else request.system
        system = [{"role": "system", "content": instructions}] if request.system else []
        fields: dict[str, Any] = {
            "model": request.model,
            "messages": [*system, {"role": "user", "content": content}],
            self._cap_field: sampling.max_tokens or None,
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
        }
        if self._judge.is_at_openai:  # vLLM and its kin find a prefix by themselves
            fields |= self._use_cache(request, content)
        video = next((piece for piece in pieces if isinstance(piece, Blob) and piece.fps), None)
        if video and self._must_state_rate(video):
            fields["mm_processor_kwargs"] = {"fps": video.fps, "do_sample_frames": True}
        return without_nulls(fields | self._judge.extra_body)

    def read(self, body: Any) -> Reply:
        choice = body["choices"][0]
        if choice.get("error") and BLOCKED.search(str(choice["error"])):
            return Reply("", "refusal", raw=body)
        if choice.get("error") or finish_word(body) == "error":
            raise ValueError
        message = choice["message"]
        content = message.get("content") or message.get("refusal") or ""
        return Reply(
            text="".join(part.get("text", "") for part in content) if isinstance(content, list) else content,
            finish="refusal" if message.get("refusal") else finish_of(finish_word(body)),
            reasoning=message.get("reasoning") or message.get("reasoning_content") or "",
            model=body.get("model") or "",
            raw=body,
        )

    def _must_state_rate(self, video: Blob) -> bool:
        """Since 0.31, vLLM takes the rate from its command, and refuses it in a request.

        So it is sent only where the server may well have another: a refusal is better than frames at the wrong rate.
        """
        rate = serve_command.vllm_rate(self._judge.serve or "", video.fps)
        return not video.is_usual_rate if rate == "unknown" else rate != "same"


class ResponsesProvider(OpenAIProvider):
    path = "/responses"

    def body(self, request: Request, pieces: list[str | Blob]) -> dict[str, Any]:
        content = [_responses_part(piece, request.wire_format) for piece in pieces]
        fields = {
            **self._use_cache(request, content),
            "model": request.model,
            "input": [{"role": "user", "content": content}],
            "instructions": request.system or None,
            "max_output_tokens": request.sampling.max_tokens or None,
            "temperature": request.sampling.temperature,
        }
        return without_nulls(fields | self._judge.extra_body)

    def read(self, body: Any) -> Reply:
        status, output = body.get("status") or "completed", body["output"]
        if status != "incomplete" and (status != "completed" or not output):
            raise ValueError
        content = [part for item in output if item["type"] == "message" for part in item["content"]]
        thoughts = [part for item in output if item["type"] == "reasoning" for part in item.get("summary") or []]
        is_refused = any(part["type"] == "refusal" for part in content)
        return Reply(
            text="".join(part.get("text") or part.get("refusal") or "" for part in content),
            finish="refusal" if is_refused else finish_of(finish_word(body)),
            reasoning="\n".join(part["text"] for part in thoughts),
            model=body.get("model") or "",
            raw=body,
        )


def _chat_part(piece: str | Blob) -> dict[str, Any]:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    kind = "video_url" if piece.is_video else "image_url"
    return {"type": kind, kind: {"url": piece.data_url}}


def _responses_part(piece: str | Blob, wire_format: WireFormat) -> dict[str, str]:
    if isinstance(piece, str):
        return {"type": "input_text", "text": piece}
    detail = {"detail": "auto"} if wire_format.states_image_detail else {}
    return {"type": "input_image", "image_url": piece.data_url, **detail}
