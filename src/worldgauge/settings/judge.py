"""The `judge` section of the config, and how a benchmark's own `judge` keys override it."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from worldgauge.settings import serve_command
from worldgauge.settings.section import Section

OWN_URLS = {
    "openai": "https://api.openai.com/v1",
    "openai-responses": "https://api.openai.com/v1",
    "gemini": "https://generativelanguage.googleapis.com",
    "anthropic": "https://api.anthropic.com",
}
# An override that names another provider inherits none of these: they describe one service.
SERVICE_KEYS = frozenset(
    {"base_url", "server_name", "model", "api_key_env", "media", "max_tokens_field", "extra_body"}
    | {"input_price", "cached_input_price", "output_price", "serve", "batch"}
)
# These never change an answer.
OPERATIONAL_KEYS = frozenset(
    {"api_key_env", "concurrency", "probe", "timeout_seconds", "retries", "backoff_seconds", "max_requests"}
    | {"max_cost", "input_price", "output_price", "serve_gpus", "serve_mem_mb", "serve_timeout_seconds", "batch"}
    | {"cached_input_price"}
)
LEAST_PRICE = 0.001  # above any price of one token, and below any of a million
BATCH_PROVIDERS = ("openai", "openai-responses")
SERVED_URL = "http://127.0.0.1/v1"  # until the server has its port
# What an embedded chat model takes from `extra_body`, under the names that vLLM gives it.
EMBEDDED_FIELDS: dict[str, Any] = {
    "chat_template_kwargs": dict,
    "temperature": NonNegativeFloat,
    "top_k": int,
    "top_p": Annotated[float, Field(gt=0, le=1)],
    "min_p": Annotated[float, Field(ge=0, le=1)],
    "repetition_penalty": PositiveFloat,
    "presence_penalty": float,
    "seed": int,
}
SMOLVLM_TYPES = ("smolvlm", "idefics3")  # as the config.json of its second and first versions has them
Role = Literal["judge", "second_judge"]
JUDGE_CHOICES = """Add one of these to the config:
  judge: {provider: embedded, model: Qwen/Qwen3.5-4B}  # free, for one GPU; not yet run with its real weights
  judge: {provider: openai, base_url: "http://127.0.0.1:8000/v1", model: Qwen/Qwen3.5-27B}  # your own server
  judge: {provider: gemini, model: gemini-3.1-pro-preview}  # paid; so are openai, openai-responses and anthropic
  judge: {provider: embedded}  # SmolVLM, on a CPU, only for trying the workflow: its scores are never ranked"""


class JudgeSettings(Section):
    provider: Literal["embedded", "openai", "openai-responses", "gemini", "anthropic"] | None = None
    """`embedded` ([a local model](judges.md#the-embedded-judge)), `openai` (any compatible chat server),
    `openai-responses`, `gemini` or `anthropic`. None is assumed: a run that needs a judge stops without one."""
    model: str | None = None
    """Required for a service. For `embedded`: the hub id or folder of an image-text-to-text model; unset is
    SmolVLM2-256M-Video-Instruct."""
    base_url: str | None = None
    """The server. Unset: the provider's own."""
    serve: str | None = None
    """In place of `base_url`: [a command](judges.md#serving-a-judge) with `{port}`, which the run starts and stops."""
    serve_gpus: NonNegativeInt | None = None
    """GPUs for that server. Unset: its `--tensor-parallel-size`, or else one if the run uses GPUs."""
    serve_mem_mb: PositiveInt = 64_000
    """The memory that its job asks a cluster for. So does the job of an embedded model other than SmolVLM."""
    serve_timeout_seconds: PositiveFloat = 1800.0
    """How long it may take to get ready."""
    server_name: str | None = None
    """Stands for `base_url` or `serve` in the key of stored answers, so that they stay valid when that changes."""
    batch: bool = False
    """Use [OpenAI's Batch API](judges.md#batches): half the price, and up to a day for each round."""
    api_key_env: str | None = None
    """The name of the variable that holds the key for this server. Unset: `OPENAI_API_KEY`, `GEMINI_API_KEY` or
    `ANTHROPIC_API_KEY` for the provider's own host, and no key for any other."""
    media: Literal["frames", "video"] | None = None
    """Send `frames` as images, or the `video` file. Unset: video for `gemini`, and for an `openai` server where the
    paper's protocol sends it; for an embedded model, [video where it can](judges.md#the-embedded-judge); else
    frames."""
    fps: PositiveFloat | None = None
    """Frames per second that the judge sees. Unset: each protocol's own. [vLLM needs it in its
    command](judges.md#serving-a-judge)."""
    max_frames: PositiveInt | None = None
    """Most frames sent per video. Unset: 24 for VideoScience, else 32; 8 for SmolVLM, and 64 of a video that
    another embedded model takes at a rate."""
    max_side: int | None = Field(None, ge=64)
    """Images are shrunk until their long side is at most this. Unset: 1,280, but those that a paper's protocol sends
    keep their size."""
    temperature: NonNegativeFloat | Literal["omit"] | None = None
    """Unset: each protocol's own. `omit` sends neither temperature nor top_p, as reasoning models require."""
    max_tokens: PositiveInt | None = None
    """The cap on a reply, thinking included. Unset: each protocol's own."""
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """For `openai`. Unset: `max_completion_tokens` for OpenAI and Azure, `max_tokens` for other servers."""
    extra_body: dict[str, Any] = {}
    """Merged into each request. A null value removes a field that would otherwise be sent. Its texts are
    [written to no file](judges.md#keys)."""
    concurrency: PositiveInt = 16
    """Requests in flight, across the whole run."""
    probe: bool = True
    """Confirm that the judge really receives the media before the first request."""
    timeout_seconds: PositiveFloat = 900.0
    """How long one request may take, to the last byte of its reply."""
    retries: NonNegativeInt = 5
    """Repeats of a request after throttling, a server error or a time-out."""
    backoff_seconds: NonNegativeFloat = 1.0
    """The wait before the first repeat. It doubles each time; a longer Retry-After wins."""
    tries: PositiveInt | None = None
    """Replies asked for before an unreadable item is left unscored. Unset: 3, or the paper's own number."""
    skip: list[str] = []
    """Items to leave unscored without asking, as `<generator>/<id>`: for those that a service always rejects."""
    max_requests: NonNegativeInt | None = None
    """Stop after this many requests in one run. The next run goes on from there. A paid judge needs this or
    `max_cost` for [over 200 new requests](judges.md#cost)."""
    max_cost: NonNegativeFloat | None = None
    """Stop when one run has spent this, which it passes by one reply at most. Needs both prices."""
    input_price: NonNegativeFloat | None = None
    """Per million input tokens."""
    cached_input_price: NonNegativeFloat | None = None
    """Per million input tokens that the service reads from [its prompt cache](judges.md#prompt-caches). Unset: they
    count at `input_price`."""
    output_price: NonNegativeFloat | None = None
    """Per million output tokens."""

    @field_validator("base_url")
    @classmethod
    def _holds_no_secret(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("should look like http://127.0.0.1:8000/v1")
        if parts.username or parts.password or parts.query or parts.fragment or re.search(r"\bsk-", parts.path):
            raise ValueError("must hold no password, key or query, since it is written to results; use api_key_env")
        return url.rstrip("/")

    @model_validator(mode="before")
    @classmethod
    def _implied_by_serve(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("serve"), str):
            return given
        is_default = given.get("provider") in (None, "embedded")  # as the example has it
        implied = {"provider": "openai" if is_default else given["provider"]}
        with suppress(ValueError):  # an open quote, which the command's own check reports
            implied["model"] = given.get("model") or serve_command.model_in(given["serve"])
        return given | implied

    @field_validator("serve")
    @classmethod
    def _is_a_command(cls, command: str) -> str:
        return serve_command.checked(command)

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not name.isidentifier() or (len(name) > 30 and not name.isupper()):
            raise ValueError("should be the name of an environment variable, never the key itself")
        return name

    @property
    def url(self) -> str:
        """Always passed to the SDK, which would otherwise take one from the environment that no stored key records."""
        return self.base_url or (SERVED_URL if self.serve else OWN_URLS.get(self.provider or "", ""))

    @property
    def is_embedded(self) -> bool:
        """Whether the job itself runs the model."""
        return self.provider == "embedded"

    @property
    def is_smolvlm(self) -> bool:
        """Whether it is the embedded SmolVLM, which can follow no reply format, and so is asked step by step.

        A folder tells by its config. A hub id tells by its name, so that the answer is the same before the download.
        """
        if not self.is_embedded or not self.model:
            return self.is_embedded
        with suppress(OSError, ValueError, KeyError, TypeError):  # loading a broken folder says what is wrong
            return json.loads(Path(self.model, "config.json").read_bytes())["model_type"] in SMOLVLM_TYPES
        return "smolvlm" in Path(self.model).name.lower()

    @property
    def is_embedded_chat(self) -> bool:
        """Whether it is any other embedded model. Those are asked, and read, as a served judge is."""
        return self.is_embedded and not self.is_smolvlm

    @property
    def uses_batches(self) -> bool:
        return self.batch and not self.serve

    @property
    def is_at_openai(self) -> bool:
        """Or at Azure, as opposed to a server that is only compatible, and may refuse fields that it does not know."""
        return (urlsplit(self.url).hostname or "").endswith((".openai.com", ".azure.com"))

    @property
    def marks_cache_prefixes(self) -> bool:
        """Whether its service caches a prefix only where a request marks the end, as OpenAI's does from GPT-5.6 on."""
        version = re.match(r"gpt-(\d)(?:\.(\d+))?(?:-|$)", self.model or "")
        is_recent = version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)
        return self.provider == "anthropic" or (self.is_at_openai and is_recent)

    @property
    def sends_video(self) -> bool:
        return self.media == "video" or (self.media is None and self.provider == "gemini")

    def overridden(self, override: "JudgeSettings | None") -> "JudgeSettings":
        """These settings with the keys that `override` sets. What belongs to one server never passes to another."""
        if override is None:
            return self
        changes = {key: getattr(override, key) for key in override.model_fields_set}
        is_same_service = changes.get("provider", self.provider) == self.provider
        if changes.get("serve"):
            changes = {"base_url": None, "server_name": None} | changes
        elif changes.get("base_url") and self.serve:
            changes = {"serve": None, "server_name": None} | changes
        names_a_server = changes.get("base_url") or changes.get("serve")
        if names_a_server and names_a_server not in (self.url, self.serve):
            changes = {"api_key_env": None} | changes  # that key was meant for another server
        if not is_same_service and self.base_url and not names_a_server and changes["provider"] != "embedded":
            # Either guess could send a key and the videos to a server that they were not meant for.
            raise ValueError(
                f"judge.base_url is set, so a benchmark that switches to {changes['provider']} needs a base_url too: "
                f"the same one, or {OWN_URLS[changes['provider']]} for the provider's own service"
            )
        kept = self.model_dump(exclude=set() if is_same_service else set(SERVICE_KEYS))
        return JudgeSettings.model_validate(kept | changes)

    def contradiction(self) -> str | None:
        """Checked only once any override is merged in, since either half may be incomplete."""
        if self.provider is None:  # only a run that needs a judge misses it
            return f"no provider is named. {JUDGE_CHOICES}" if self.model or self.base_url else None
        if self.is_embedded and self.base_url:
            return "base_url is set, but the provider is `embedded`; set provider: openai"
        if self.serve and self.base_url:
            return "serve replaces base_url; keep one"
        if self.serve and self.provider not in ("openai", "openai-responses"):
            return f"serve starts an OpenAI-compatible server, so the provider cannot be {self.provider}"
        if self.batch and self.provider not in BATCH_PROVIDERS:
            return f"batch is for the providers openai and openai-responses, not {self.provider}"
        if not self.is_embedded and not self.model:
            return f"the {self.provider} provider needs a model"
        if self.sends_video and self.provider not in ("openai", "gemini") and not self.is_embedded_chat:
            taker = "SmolVLM" if self.is_smolvlm else f"the {self.provider} provider"
            return f"{taker} takes no video; set media: frames"
        for key in ("input_price", "cached_input_price", "output_price"):
            if 0 < (price := getattr(self, key) or 0) < LEAST_PRICE:
                return f"{key} is per million tokens, and {price:g} looks like the price of one. Write {price * 1e6:g}"
        if self.cached_input_price is not None and self.cached_input_price > (self.input_price or 0):
            return "cached_input_price needs an input_price that is at least as high"
        if self.max_cost is not None and None in (self.input_price, self.output_price):
            return "max_cost needs input_price and output_price"
        return self._unusable_field() if self.is_embedded_chat else None

    def _unusable_field(self) -> str | None:
        for name, value in self.extra_body.items():
            if name not in EMBEDDED_FIELDS:
                return f"an embedded model has no use for extra_body.{name}. It takes {', '.join(EMBEDDED_FIELDS)}"
            try:
                TypeAdapter(EMBEDDED_FIELDS[name] | None).validate_python(value, strict=True)
            except ValidationError as error:
                return f"extra_body.{name}: {error.errors()[0]['msg']}"
        return None
