"""Chat completions, on OpenAI or any compatible server."""

from typing import Any
from urllib.parse import urlsplit

import openai

from worldgauge.judge.attachments import Blob
from worldgauge.judge.credentials import api_key
from worldgauge.judge.providers.connection import data_url, http_client, through_sdk, without_nulls
from worldgauge.judge.query import Reply, Request, Spelling
from worldgauge.judge.responses import BLOCKED, finish_of, finish_word
from worldgauge.settings import serve_command
from worldgauge.settings.judge import JudgeSettings


def openai_client(judge: JudgeSettings, largest_reply_mb: int | None = None) -> openai.OpenAI:
    return openai.OpenAI(
        api_key=api_key(judge),
        base_url=judge.url,
        max_retries=0,
        timeout=judge.timeout_seconds,
        http_client=http_client(judge, largest_reply_mb),
    )


class Provider:
    batch_path = "/v1/chat/completions"

    def __init__(self, judge: JudgeSettings) -> None:
        self._judge, self._create = judge, openai_client(judge).chat.completions.with_raw_response.create
        host = urlsplit(judge.url).hostname or ""
        usual = "max_completion_tokens" if host.endswith((".openai.com", ".azure.com")) else "max_tokens"
        self._cap_field = judge.max_tokens_field or usual

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        # As extra_body, the messages skip the SDK's slow walk over typed parameters.
        body = self.body(request, pieces)
        return through_sdk(openai, lambda: self._create(model=request.model, messages=[], extra_body=body), _read)

    def read(self, body: Any) -> Reply:
        return _read(body)

    def body(self, request: Request, pieces: list[str | Blob]) -> dict[str, Any]:
        sampling, spelling = request.sampling, request.spelling
        is_text = all(isinstance(piece, str) for piece in pieces) and not spelling.text_as_parts
        content = "".join(map(str, pieces)) if is_text else [_content(piece) for piece in pieces]
        instructions = [_content(request.system)] if spelling.system_as_parts else request.system
        system = [{"role": "system", "content": instructions}] if request.system else []
        body: dict[str, Any] = {"messages": [*system, {"role": "user", "content": content}]}
        body[self._cap_field] = sampling.max_tokens or None
        body |= {"temperature": sampling.temperature, "top_p": sampling.top_p}
        video = next((piece for piece in pieces if isinstance(piece, Blob) and piece.fps), None)
        if video and self._must_state_rate(video):
            body["mm_processor_kwargs"] = {"fps": video.fps, "do_sample_frames": True}
        return without_nulls(body | self._judge.extra_body)

    def _must_state_rate(self, video: Blob) -> bool:
        """Since 0.31, vLLM takes the rate from its command, and refuses it in a request.

        So it is sent only where the server may well have another: a refusal is better than frames at the wrong rate.
        """
        command = self._judge.serve or ""
        if serve_command.is_vllm(command):
            return serve_command.fps_in(command) != video.fps
        return not video.is_usual_rate


def _content(piece: str | Blob) -> dict[str, Any]:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    kind = "video_url" if piece.is_video else "image_url"
    return {"type": kind, kind: {"url": data_url(piece)}}


def _read(body: Any) -> Reply:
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


# MERGED: OpenAI's Responses API, the only home of its pro models.
class ResponsesProvider:
    batch_path = "/v1/responses"

    def __init__(self, judge: JudgeSettings) -> None:
        self._judge, self._create = judge, openai_client(judge).responses.with_raw_response.create

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        body = self.body(request, pieces)
        return through_sdk(openai, lambda: self._create(model=request.model, extra_body=body), _read_response)

    def read(self, body: Any) -> Reply:
        return _read_response(body)

    def body(self, request: Request, pieces: list[str | Blob]) -> dict[str, Any]:
        fields = {
            "input": [{"role": "user", "content": [_responses_content(piece, request.spelling) for piece in pieces]}],
            "instructions": request.system or None,
            "max_output_tokens": request.sampling.max_tokens or None,
            "temperature": request.sampling.temperature,
        }
        return without_nulls(fields | self._judge.extra_body)


def _responses_content(piece: str | Blob, spelling: Spelling) -> dict[str, str]:
    if isinstance(piece, str):
        return {"type": "input_text", "text": piece}
    detail = {"detail": "auto"} if spelling.states_image_detail else {}
    return {"type": "input_image", "image_url": data_url(piece), **detail}


def _read_response(body: Any) -> Reply:
    status = body.get("status") or "completed"
    if status != "incomplete" and (status != "completed" or not body["output"]):
        raise ValueError
    content = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
    thoughts = [part for item in body["output"] if item["type"] == "reasoning" for part in item.get("summary") or []]
    is_refused = any(part["type"] == "refusal" for part in content)
    return Reply(
        text="".join(part.get("text") or part.get("refusal") or "" for part in content),
        finish="refusal" if is_refused else finish_of(finish_word(body)),
        reasoning="\n".join(part["text"] for part in thoughts),
        model=body.get("model") or "",
        raw=body,
    )
