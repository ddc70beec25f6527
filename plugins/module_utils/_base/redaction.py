"""Keeps secrets and terminal escapes out of everything that leaves a module."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from .enums import TextEnum
from .secret_values import Span, bare_passwords, is_secret_name, named_values, option_values

MASK = "****"

# No pattern may read the same stretch of text from many starting points: log lines and reasons can be long.
# People leave "@" in a user name and "/" in a password unescaped. A port or an image digest is no password.
_WITH_SLASH = r"(?!\d{1,5}/|//)[^\s@\"]{1,200}"
_WITH_BOTH = r"[^\s/]{0,100}@[^\s@\":,/]{0,100}/[^\s@\"]{0,200}"
_URL_PASSWORD = re.compile(rf"(://[^\s:/]{{0,256}}):(?:{_WITH_BOTH}|[^\s/]*|{_WITH_SLASH})@(?!sha256:)")
# What prose and a registry's challenge put after the name of a scheme.
_NO_CREDENTIAL = r"(?!(?i:tokens?|auth|authentication|authorization|credentials?)(?![\w+/=~-]|\.\w)|realm=|error=)"
_KNOWN_TOKENS = r"sha256~|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hvs\."
_PATTERNS = (
    (_URL_PASSWORD, rf"\1:{MASK}@"),
    # A URL within a URL, and a token in the user name's place.
    (re.compile(r"(?i)(%3A%2F%2F(?:(?!%2F|%3A)[^\s/]){0,100}%3A)(?:(?!%2F%2F)[^\s/]){0,500}%40"), rf"\1{MASK}%40"),
    (re.compile(r"(://)[^\s:/@]{20,}@(?!sha256:)"), rf"\1{MASK}@"),
    (re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)", re.DOTALL), MASK),
    (re.compile(r"(?i)(authorization[\\\"']{0,8}[:=][ \[\\\"']{0,8}(?:[a-z]{3,12} )?)[^\s\"'\\\]]+"), rf"\1{MASK}"),
    (re.compile(r"(?i)\b(cookie: +[^\s=]{1,100}=)[^\n\"\\]*"), rf"\1{MASK}"),
    (re.compile(rf"(?i)\b(bearer +){_NO_CREDENTIAL}[\w+/=~.-]+"), rf"\1{MASK}"),
    (re.compile(rf"\b(Basic ){_NO_CREDENTIAL}[\w+/=~.-]{{12,}}"), rf"\1{MASK}"),
    (re.compile(rf"\b(?:(?:{_KNOWN_TOKENS})[\w-]{{20,}}|eyJ[\w+/=.-]{{20,}}|A[KS]IA[A-Z0-9]{{16}}\b)"), MASK),
    # A password's hash, as crypt writes it.
    (re.compile(r"\$(?:[156y]|2[aby]|apr1)\$[\w./$=]{8,}"), MASK),
    (re.compile(r"(hooks\.slack\.com/services/)[\w/]+"), rf"\1{MASK}"),
    (re.compile(r"\b(data:[\w/;=+-]{0,80},)[^\s\"]+"), rf"\1{MASK}"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN = re.compile(r"(?!glpat-|xox|A[KS]IA|eyJ)[A-Za-z0-9-]*")


def mask_url_password(url: str) -> str:
    return _URL_PASSWORD.sub(rf"\1:{MASK}@", url)


def scrub_text(text: str) -> str:
    """The text with its secrets masked and its control characters spelled out."""
    return text if _PLAIN.fullmatch(text) else _scrubbed(text)


# A report repeats its keys, and its nodes their reasons.
@lru_cache(maxsize=512)
def _scrubbed(text: str) -> str:
    for pattern, replacement in _PATTERNS:
        text = pattern.sub(replacement, text)
    for find in (named_values, option_values, bare_passwords):
        text = _masked(text, find(text))
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def clipped(text: str, most: int) -> str:
    """The start of a text, masked before it is cut: half a secret no longer looks like one."""
    return scrub_text(text)[:most]


def _masked(text: str, spans: Iterable[Span]) -> str:
    parts, position = [], 0
    for start, end in spans:
        if end > start:
            parts += [text[position:start], MASK]
            position = end
    return "".join([*parts, text[position:]])


def scrub(value: Any) -> Any:
    """scrub_text, on every string of a JSON value."""
    if isinstance(value, str):
        # Ansible takes no enums in a result.
        return scrub_text(value.value if isinstance(value, TextEnum) else value)
    if isinstance(value, dict):
        return {scrub_text(str(key)): _scrub_entry(str(key), item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [scrub(item) for item in value]
    return value


def _scrub_entry(key: str, value: Any) -> Any:
    # A map from paths or from the names of objects has keys that only happen to end like a secret's.
    is_secret = isinstance(value, str) and value and "/" not in key and is_secret_name(key)
    return MASK if is_secret else scrub(value)
