"""OpenAI's Responses API, the only home of its pro models."""

from typing import Any

import openai

from worldgauge.judge.attachments import Blob
from worldgauge.judge.endings import finish_of, finish_word
from worldgauge.judge.providers.openai_chat import openai_client
from worldgauge.judge.providers.service import data_url, through_sdk, without_nulls
from worldgauge.judge.query import Reply, Request, Spelling
from worldgauge.settings.judge import JudgeSettings


class Provider:
    batch_path = "/v1/responses"

    def __init__(self, judge: JudgeSettings) -> None:
        self._judge, self._create = judge, openai_client(judge).responses.with_raw_response.create

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        body = self.body(request, pieces)
        return through_sdk(openai, lambda: self._create(model=request.model, extra_body=body), _read)

    def read(self, body: Any) -> Reply:
        return _read(body)

    def body(self, request: Request, pieces: list[str | Blob]) -> dict[str, Any]:
        fields = {
            "input": [{"role": "user", "content": [_content(piece, request.spelling) for piece in pieces]}],
            "instructions": request.system or None,
            "max_output_tokens": request.sampling.max_tokens or None,
            "temperature": request.sampling.temperature,
        }
        return without_nulls(fields | self._judge.extra_body)


def _content(piece: str | Blob, spelling: Spelling) -> dict[str, str]:
    if isinstance(piece, str):
        return {"type": "input_text", "text": piece}
    detail = {"detail": "auto"} if spelling.states_image_detail else {}
    return {"type": "input_image", "image_url": data_url(piece), **detail}


def _read(body: Any) -> Reply:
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
