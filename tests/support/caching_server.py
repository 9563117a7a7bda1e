"""A judge with a prompt cache. It reports a request's media as cached once it has answered on them."""

from scripted_server import ScriptedServer

TOKENS_PER_PICTURE = 70  # as the plain server counts
CACHED_SHARE = 0.1  # of the full price


class CachingServer(ScriptedServer):
    def __init__(self, **options):
        super().__init__(**options)
        self.answered, self.media_tokens, self.cached_tokens = set(), 0, 0

    @property
    def share_of_full_price(self):
        """For the media."""
        return 1 - (1 - CACHED_SHARE) * self.cached_tokens / self.media_tokens

    def reply_to(self, seen):
        prefix = tuple(seen.media)
        cached = TOKENS_PER_PICTURE * len(prefix) if prefix in self.answered else 0
        reply = super().reply_to(seen)
        if reply.status == 200:
            with self._lock:
                self.answered.add(prefix)
                self.media_tokens += TOKENS_PER_PICTURE * len(prefix)
                self.cached_tokens += cached
            reply.body.get("usage", {})["prompt_tokens_details"] = {"cached_tokens": cached}
        return reply
