"""Keeps secrets and terminal escapes out of everything that leaves a module."""

from __future__ import annotations

import re
from typing import Any

MASK = "****"

# No pattern may read the same stretch of text from many starting points: log lines and reasons can be long.
# People leave "@" in a user name and "/" in a password unescaped. A port or an image digest is no password.
_WITH_SLASH = r"(?!\d{1,5}/|//)[^\s@\"]{1,200}"
_WITH_BOTH = r"[^\s/]{0,100}@[^\s@\":,/]{0,100}/[^\s@\"]{0,200}"
_URL_PASSWORD = re.compile(rf"(://[^\s:/]{{0,256}}):(?:{_WITH_BOTH}|[^\s/]*|{_WITH_SLASH})@(?!sha256:)")
_SECRET_KEYS = r"auth|password|passwd|passwordHash|[\w-]{0,20}token|secret|api[_-]?key|client-key-data|signature|sig"
_PATTERNS = (
    (_URL_PASSWORD, rf"\1:{MASK}@"),
    # A URL within a URL, and a token in the user name's place.
    (re.compile(r"(?i)(%3A%2F%2F(?:(?!%2F|%3A)[^\s/]){0,100}%3A)(?:(?!%2F%2F)[^\s/]){0,500}%40"), rf"\1{MASK}%40"),
    (re.compile(r"(://)[^\s:/@]{20,}@(?!sha256:)"), rf"\1{MASK}@"),
    (re.compile(rf"(?i)(_proxy=[^\s:/]{{0,256}}):(?:[^\s/]{{0,500}}|{_WITH_SLASH})@"), rf"\1:{MASK}@"),
    (re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)", re.DOTALL), MASK),
    (re.compile(rf"(?i)\b((?:{_SECRET_KEYS})(?:\\*\"\s*:\s*\\*\"|=))[^\s\"\\&]+"), rf"\1{MASK}"),
    (re.compile(r"(?i)\b(token: +)[\w+/=~.-]{8,}"), rf"\1{MASK}"),
    (re.compile(r"(?i)\b(?<!username/)((?:password|client-key-data): +)[^\s\"]+"), rf"\1{MASK}"),
    (re.compile(r"\b(Bearer|Basic) [\w+/=~.-]{12,}"), rf"\1 {MASK}"),
    (re.compile(r"\bsha256~[\w-]{20,}|\beyJ[\w+/=.-]{20,}"), MASK),
    (re.compile(r"\b(data:[\w/;=+-]{0,80},)[^\s\"]+"), rf"\1{MASK}"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN = re.compile(r"[A-Za-z0-9-]*")


def mask_url_password(url: str) -> str:
    return _URL_PASSWORD.sub(rf"\1:{MASK}@", url)


def scrub_text(text: str) -> str:
    """The text with its secrets masked and its control characters spelled out."""
    if _PLAIN.fullmatch(text):
        return text
    for pattern, replacement in _PATTERNS:
        text = pattern.sub(replacement, text)
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def scrub(value: Any) -> Any:
    """scrub_text, on every string of a JSON value."""
    if isinstance(value, str):
        return scrub_text(value)
    if isinstance(value, dict):
        return {scrub_text(str(key)): scrub(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [scrub(item) for item in value]
    return value
