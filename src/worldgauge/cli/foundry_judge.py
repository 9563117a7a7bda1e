"""The `judge` section that WorldFoundry's flags and variables ask for."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from worldgauge.cli.foundry_flags import JUDGE_PROVIDERS
from worldgauge.errors import UserError
from worldgauge.settings.root import Settings

KEY_VARIABLE = "WORLDGAUGE_API_KEY"  # carries --api-key
NO_CAP = 10**9  # naming a judge to this command is consent to its cost, as in WorldFoundry
PROVIDER_VARIABLE, MODEL_VARIABLE = "WORLDFOUNDRY_VIDEOSCIENCE_PROVIDER", "WORLDFOUNDRY_VIDEOSCIENCE_MODEL"
PROVIDER_NAMES = {"openai": "openai-responses", "openai-chat": "openai"}
USUAL_MODELS = {"openai-responses": "gpt-6-luna", "gemini": "gemini-3.1-pro-preview", "openai": "Qwen/Qwen3.5-27B"}


def judge_section(config: dict[str, Any], target: str, flags: Namespace, env: Mapping[str, str]) -> dict[str, Any]:
    """The `judge` section of --configfile, with what the flags say. A judge that it names outranks the environment."""
    own = dict(config.get("judge") or {})
    sections = [own, (config.get(target) or {}).get("judge") or {}]
    has_own = any(section.get("provider") or section.get("serve") for section in sections)
    given = _given(target, flags, {} if has_own else env, has_own)
    named = {key: given[key] for key in ("provider", "base_url") if key in given}
    if (has_own or own.get("base_url")) and any(own.get(key) != value for key, value in named.items()):
        own.pop("api_key_env", None)  # that key was meant for another server
    if (named or "model" in given) and own.get("max_requests") is None:
        given["max_requests"] = NO_CAP
    if given.get("api_key_env") == "OPENAI_API_KEY" and own.get("api_key_env"):
        del given["api_key_env"]
    return own | given


def require_judge(settings: Settings, target: str) -> None:
    if settings.judge_of(target).provider is None:
        raise UserError(
            f"{target} needs a judge, and none is named. Add one of these, or a --configfile with a `judge`:\n"
            "  --base-url http://127.0.0.1:8000/v1 --judge-model Qwen/Qwen3.5-27B  # your own server\n"
            "  --judge-provider gemini  # paid; so are openai, openai-chat and anthropic\n"
            "  --judge-provider embedded  # free and local, but only for trying the workflow"
        )


def _given(target: str, flags: Namespace, env: Mapping[str, str], has_own: bool) -> dict[str, Any]:
    model = (flags.model or flags.judge_model) if target == "worldreasonbench" else (flags.judge_model or flags.model)
    provider = flags.judge_provider
    if target == "videoscience":
        provider, model = provider or _provider_in(env), model or env.get(MODEL_VARIABLE, "").strip() or None
    provider = PROVIDER_NAMES.get(provider, provider)
    is_named = model or flags.base_url or env.get("OPENAI_BASE_URL") or env.get("OPENAI_MODEL")  # a key names no judge
    if is_named and not provider and not has_own:
        provider = _implied_provider(target, flags, env, model)
    section = {"provider": provider, "model": model, "base_url": flags.base_url, "concurrency": flags.num_workers}
    section |= {"fps": flags.video_fps, "api_key_env": KEY_VARIABLE if flags.api_key else None}
    if provider in ("openai", "openai-responses"):
        section |= {"model": model or env.get("OPENAI_MODEL"), "base_url": flags.base_url or env.get("OPENAI_BASE_URL")}
        is_its_server = section["base_url"] and section["base_url"] == env.get("OPENAI_BASE_URL")
        if is_its_server and env.get("OPENAI_API_KEY") and not flags.api_key:  # the two variables are a pair
            section["api_key_env"] = "OPENAI_API_KEY"
    section["model"] = section["model"] or USUAL_MODELS.get(provider)
    if provider == "openai" and target == "worldreasonbench" and section["base_url"]:
        section["media"] = "video"
    return {key: value for key, value in section.items() if value not in (None, "")}


def _provider_in(env: Mapping[str, str]) -> str | None:
    provider = env.get(PROVIDER_VARIABLE, "").strip().casefold()
    if provider and provider not in JUDGE_PROVIDERS:
        raise UserError(f"{PROVIDER_VARIABLE} is {provider!r}, which is not one of {', '.join(JUDGE_PROVIDERS)}.")
    return provider or None


def _implied_provider(target: str, flags: Namespace, env: Mapping[str, str], model: str | None) -> str:
    """For a model or a server that is named without its provider."""
    if target == "memobench" and model and env.get("GEMINI_API_KEY") and not flags.base_url:
        return "gemini"
    return "openai-responses" if target == "videoscience" else "openai"
