"""Stand-ins for what a dump must not hold. Equal texts get equal ones, so that configs can still be compared."""

from __future__ import annotations

import hmac
import secrets
from typing import Any

from ..._base.redaction import MASK, scrub_text
from ..._base.secret_values import is_secret_name


class Withholder:
    def __init__(self) -> None:
        # It is never stored, so that nobody can test a guess at a password.
        self._key = secrets.token_bytes(32)

    def __call__(self, secret: str | bytes) -> str:
        data = secret if isinstance(secret, bytes) else secret.encode(errors="replace")
        return f"withheld{hmac.new(self._key, data, 'sha256').hexdigest()[:16]}" if data else ""

    def masked(self, text: str) -> str:
        """The text with a stand-in for each part that looks like a secret."""
        scrubbed = scrub_text(text)
        return scrubbed.replace(MASK, self(text)) if scrubbed.count(MASK) > text.count(MASK) else scrubbed

    def masked_within(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {str(name): self.masked_within(item, str(name)) for name, item in value.items()}
        if isinstance(value, list):
            return [self.masked_within(item, key) for item in value]
        if not isinstance(value, str):
            return value
        return self(value) if "/" not in key and is_secret_name(key) else self.masked(value)
