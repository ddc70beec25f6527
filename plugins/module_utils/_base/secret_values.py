"""Finds the secrets in free text that only their surroundings give away: a key, an option, or a user and a host.

Each function yields (start, end) in order, and reads no stretch of text more than a few times.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator

Span = tuple[int, int]

# The ends of names. Prose and Go's error chains put a colon after the vague ones too.
_PLAINLY_SECRET = (
    r"pass(?:word|wd|phrase)(?:[_-]?hash)?|(?:api|access|secret|private|account)[_-]?key|client-key-data"
    r"|(?:client|app|api|shared|webhook)[_-]?secret|(?:access|refresh|id|auth|api|bearer|session|identity)[_-]?token"
    r"|[_-](?:pass|pwd|pw)|dockerconfigjson"
)
_VAGUE = r"token|secret|creds|credentials?|signature|(?<![a-z])(?:auth|sig|pass|pwd|psk)"
_SECRET_NAME = re.compile(rf"(?i)(?:{_PLAINLY_SECRET}|token|(?<![a-z])(?:auth|secret))$")
_KEY = re.compile(
    rf"(?i)(?:(?P<plain>{_PLAINLY_SECRET})|{_VAGUE})(?P<quote>\\{{0,15}}[\"'])?"
    r"(?P<link> {0,8}=>? {0,8}| {0,8}:[ \t]{0,40}(?:[|>][+-]?\n +)?| {1,8})"
)
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_PULL_SECRET = re.compile(r"(?i)pull[_-]?secret$")
_NO_SECRET = re.compile(r"(?i)(?:true|false|null|<nil>)(?![^\s,}\"])|[{\[](?:[\s\"\\}\]]|$)|(?:[\w-]+/)?pull-secret\b")
_PROSE = re.compile(r"[A-Za-z][a-z']{0,19}[:,]? +\S")
# Options whose names do not tell: sshpass -p, oc login -p, curl -u, and a .netrc line.
_OPTION = re.compile(
    r"\bsshpass(?: +-[^p\s]\S{0,40}){0,3} +-p *"
    r"|\b(?:oc|podman|docker|skopeo|buildah|registry) login(?: +\S{1,200}){0,8}? +-p[ =]*"
    r"|(?<!\S)(?:-[uU]|--(?:proxy-)?user)[ =]{1,8}[\"']?(?!\d+:\d)[^\s:]{1,100}:(?=\S)"
    r"|\blogin +\S{1,100} +password +"
)
_OPENING_QUOTE = re.compile(r"(\\{0,15})([\"'])")
_QUOTE_OR_LINE_END = re.compile(r"(?<!\\)(\\*)([\"'])|\n")
_WORD, _QUERY_VALUE = re.compile(r"[^\s\"]*"), re.compile(r"[^\s\"\\&]*")

# Spaces, and the quotes around the strings of JSON, end a stretch that can hold user:password@host.
_BOUNDARY = re.compile(r"\s+|[\"'](?=[:,\]}])|[:,\[{]\\{0,15}[\"']")
# Neither an image's digest nor the instance of a systemd unit is a host.
_AT_HOST = re.compile(
    r"@(?=[\w\[$])(?!sha\d{3}\b|[0-9a-f]{12,128}(?![\w.])"
    r"|[\w.\\-]{0,100}\.(?:service|socket|timer|target|mount)\b(?!\.[a-ce-z]))"
)
_NO_PASSWORD = re.compile(r"//|/(?:etc|usr|var|run|home|root|opt)/|\*{4}@")
_SCHEMES = ("mailto", "ostree-unverified-registry", "ostree-unverified-image", ":registry", "containers-storage")
_PORT = re.compile(r"\d{1,5}[/,;]")
_HOST_BEFORE = re.compile(r"(?:(?:\.|@|//)[\w-]+|\]|localhost)$")


def is_secret_name(name: str) -> bool:
    """Whether a text under this key of a map is a secret."""
    return bool(_SECRET_NAME.search(name)) and not _PULL_SECRET.search(name)


def named_values(text: str) -> Iterator[Span]:
    """The values in KEY=x, key: x, "key": "x" and --key x, where the key names a secret."""
    position = 0
    while key := _KEY.search(text, position):
        position = key.end()
        if _holds_secret(text, key):
            before = _name_of(text, key)[0]
            start, position = _value_at(text, position, _QUERY_VALUE if before in ("?", "&") else _WORD)
            yield start, position


def _name_of(text: str, key: re.Match[str]) -> tuple[str, str]:
    """The character before the key's whole name, and that name."""
    end = key.start("quote" if key["quote"] else "link")
    window = text[max(0, end - 60) : end]
    rest = window.rstrip(_NAME_CHARACTERS)
    return rest[-1:], window[len(rest) :]


def _holds_secret(text: str, key: re.Match[str]) -> bool:
    (before, name), link, value = _name_of(text, key), key["link"].strip(), text[key.end() : key.end() + 80]
    if _NO_SECRET.match(value) or _PULL_SECRET.search(name) or (name in ("PWD", "OLDPWD") and value[:1] == "/"):
        return False
    if not link:
        return name.startswith("-") and not key["quote"] and not value.startswith("-")
    if link.startswith("="):
        return True
    # The end of a path, or the registry's "invalid username/password: unauthorized".
    if before == "/":
        return False
    if key["plain"] or name.isupper() or (key["quote"] and _OPENING_QUOTE.match(value)):
        return True
    # With no space it is a finding's id or an image's tag.
    return key["link"] != ":" and not _PROSE.match(value)


def option_values(text: str) -> Iterator[Span]:
    """The passwords that follow the short options of well-known programs."""
    position = 0
    while option := _OPTION.search(text, position):
        start, position = _value_at(text, option.end(), _WORD)
        yield start, position


def _value_at(text: str, start: int, unquoted: re.Pattern[str]) -> Span:
    """A word, or all between two quotes, however often the text has been escaped."""
    opening = _OPENING_QUOTE.match(text, start)
    if not opening:
        word = unquoted.match(text, start)
        return start, start + len(word[0].rstrip("\\") if word else "")
    depth = len(opening[1])
    for found in _QUOTE_OR_LINE_END.finditer(text, opening.end()):
        if found[0] == "\n":
            return opening.end(), found.start()
        if found[2] == opening[2] and len(found[1]) % (2 * depth + 2) == depth:
            return opening.end(), found.end() - depth - 1
    return opening.end(), len(text)


def bare_passwords(text: str) -> Iterator[Span]:
    """The password in user:password@host, with no scheme before it. It may hold any character but a space."""
    if "@" not in text:
        return
    start = 0
    for boundary in _BOUNDARY.finditer(text + " "):
        for first, last in _password_in(text[start : boundary.start()]):
            yield start + first, start + last
        start = boundary.end()


def _password_in(word: str) -> Iterator[Span]:
    end = max((found.start() for found in _AT_HOST.finditer(word)), default=0)
    colon = -1
    while (colon := word.find(":", colon + 1, end)) >= 0:
        before = word[max(0, colon - 70) : colon]
        is_port = _PORT.match(word, colon + 1) and _HOST_BEFORE.search(before)
        if not is_port and not _NO_PASSWORD.match(word, colon + 1) and not before.endswith(_SCHEMES):
            yield colon + 1, end
            return
