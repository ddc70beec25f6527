"""Reads kubeconfigs and merges them as `oc` does: the first file to set a name or the current context wins."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from .._base.errors import InputError
from .objects import Json

T = TypeVar("T")
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "a map"}


@dataclass(frozen=True)
class Section:
    """A map in a kubeconfig. It knows its file, since relative paths start there. No error quotes a value."""

    fields: Json = field(default_factory=dict, repr=False)
    path: str = ""

    @property
    def origin(self) -> str:
        return f"the kubeconfig {self.path}" if self.path else "the inline kubeconfig"

    def invalid(self, reason: str) -> InputError:
        return InputError(f"cannot use {self.origin}: it is not a valid kubeconfig ({reason})")

    def value(self, key: str, kind: type[T]) -> T:
        """The field, or the type's empty value where it is not set."""
        value = self.fields.get(key)
        if value is None:
            return kind()
        if not isinstance(value, kind):
            raise self.invalid(f"{key} must be {_TYPE_NAMES[kind]}")
        return value

    def text(self, key: str) -> str:
        return self.value(key, str)

    def texts(self, key: str) -> tuple[str, ...]:
        items = tuple(self.value(key, list))
        if not all(isinstance(item, str) for item in items):
            raise self.invalid(f"each item of {key} must be text")
        return items

    def section(self, key: str) -> Section:
        return Section(self.value(key, dict), self.path)

    def sections(self, key: str) -> list[Section]:
        return [Section(item, self.path) for item in self.value(key, list) if isinstance(item, dict)]

    def file(self, key: str) -> str:
        """The path that a field names, or ""."""
        return self.text(key) and os.path.abspath(os.path.join(os.path.dirname(self.path), self.text(key)))

    def pem(self, key: str) -> bytes:
        """A certificate or key, from the field `key`-data or else from the file that `key` names."""
        if self.text(f"{key}-data"):
            try:
                return base64.b64decode(self.text(f"{key}-data"))
            except ValueError:
                raise self.invalid(f"{key}-data is not base64") from None
        return read_named_file(self.file(key), "certificate or key file") if self.text(key) else b""


@dataclass(frozen=True)
class Kubeconfig:
    current_context: str
    contexts: Mapping[str, Section]
    clusters: Mapping[str, Section]
    users: Mapping[str, Section]


def default_paths(environment: Mapping[str, str]) -> str:
    return environment.get("KUBECONFIG") or "~/.kube/config"


def existing_files(paths: str) -> list[str]:
    """The files of a list such as KUBECONFIG. Those that are missing are passed over."""
    named = (os.path.abspath(os.path.expanduser(path)) for path in paths.split(os.pathsep) if path)
    return list(filter(os.path.exists, named))


def read_kubeconfig(source: str | Json) -> Kubeconfig:
    """Merge the files of a list of paths, or take a kubeconfig's contents."""
    if isinstance(source, str):
        files = [_read_file(path) for path in existing_files(source)]
        if not files:
            raise InputError(f"the kubeconfig {_shown(source)} does not exist")
    elif isinstance(source, dict):
        files = [Section(source)]
    else:
        raise Section().invalid("it must be a path or a map")
    current = next(filter(None, (file.text("current-context") for file in files)), "")
    return Kubeconfig(current, _by_name(files, "context"), _by_name(files, "cluster"), _by_name(files, "user"))


def save_auth_provider(path: str, user: str, provider: Json) -> None:
    """Write a user's refreshed tokens back to its file, and keep what else has changed there since."""
    import yaml

    file = _read_file(path)
    for entry in file.sections("users"):
        if entry.text("name") == user:
            entry.section("user").fields["auth-provider"] = provider
    Path(path).write_text(yaml.safe_dump(file.fields), encoding="utf-8")


def read_named_file(path: str, what: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        reason = f"cannot be read: {getattr(error, 'strerror', '')}" if os.path.exists(path) else "does not exist"
        raise InputError(f"the {what} {_shown(path)} {reason}") from None


def _read_file(path: str) -> Section:
    import yaml

    documents = yaml.load_all(read_named_file(path, "kubeconfig"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    try:
        content: Any = next(documents, None)
    except (yaml.YAMLError, ValueError) as error:
        # The parser's message would quote the file, token and all.
        mark = getattr(error, "problem_mark", None)
        raise Section(path=path).invalid(f"bad YAML at line {mark.line + 1}" if mark else "bad YAML") from None
    if not isinstance(content, (dict, type(None))):
        raise Section(path=path).invalid("it must be a map")
    return Section(content or {}, path)


def _by_name(files: Sequence[Section], kind: str) -> dict[str, Section]:
    merged: dict[str, Section] = {}
    for file in files:
        own: dict[str, Section] = {}
        for entry in file.sections(f"{kind}s"):
            name, section = entry.text("name"), entry.section(kind)
            if name and own.setdefault(name, section) != section:
                raise file.invalid(f"two different {kind}s are named {name!r}")
        merged.update({name: section for name, section in own.items() if name not in merged})
    return merged


def _shown(path: str) -> str:
    """The path, safe for a message. People paste a file's contents where its path belongs."""
    return "(contents were given in place of a path)" if "\n" in path or len(path) > 1024 else path
