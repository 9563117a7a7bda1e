"""One module per service. A provider sends one request and reports what came back; it never retries."""

PROVIDER_MODULES = {
    "embedded": "judge.providers.embedded",
    "openai": "judge.providers.openai_api",
    "openai-responses": "judge.providers.openai_api",
    "gemini": "judge.providers.gemini",
    "anthropic": "judge.providers.anthropic_messages",
}
