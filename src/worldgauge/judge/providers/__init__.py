"""One module per service. A provider sends one request and reports what came back; it never retries."""

from abc import ABC, abstractmethod

from worldgauge.backbones.models import Models
from worldgauge.judge.attachments import Blob
from worldgauge.judge.query import Reply, Request
from worldgauge.settings.judge import JudgeSettings


class Provider(ABC):
    @abstractmethod
    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        """`pieces` are the request's parts, with the media encoded. Raises as `responses.from_error` does."""

    def close(self) -> None:
        """Removes whatever was left with the service."""
        return


def load_provider(settings: JudgeSettings, models: Models) -> Provider:
    """Imports only the one SDK that is needed, since each takes about a second."""
    if settings.is_smolvlm:
        from worldgauge.judge.providers.stepwise import StepwiseProvider

        return StepwiseProvider(models)
    if settings.is_embedded:
        from worldgauge.judge.providers.embedded import EmbeddedProvider

        return EmbeddedProvider(settings, models)
    if settings.provider == "gemini":
        from worldgauge.judge.providers.gemini import GeminiProvider

        return GeminiProvider(settings)
    if settings.provider == "anthropic":
        from worldgauge.judge.providers.anthropic_messages import AnthropicProvider

        return AnthropicProvider(settings)
    from worldgauge.judge.providers.openai_api import ChatProvider, ResponsesProvider

    return ResponsesProvider(settings) if settings.provider == "openai-responses" else ChatProvider(settings)
