"""A rendered MachineConfig, as the daemon reads it."""

from __future__ import annotations

import base64
import gzip
import re
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

SYSTEMD = "/etc/systemd/system"
DEFAULT_MODE = 0o644


class File(NamedTuple):
    content: bytes
    mode: int = DEFAULT_MODE
    # The names that the daemon has to look up. It prefers an id.
    user: str = ""
    group: str = ""


class Unit(NamedTuple):
    name: str
    content: bytes
    dropins: dict  # path -> bytes
    enabled: bool | None
    masked: bool

    @property
    def path(self):
        return f"{SYSTEMD}/{self.name}"


class Render:
    def __init__(self, machine_config):
        self.object = machine_config
        self.name = machine_config["metadata"]["name"]
        self.spec = machine_config.get("spec") or {}
        self.image = self.spec.get("osImageURL") or ""
        self.ignition = self.spec.get("config") or {}

    def section(self, group, name):
        return (self.ignition.get(group) or {}).get(name) or []

    @cached_property
    def files(self):
        return {entry["path"]: _file(entry) for entry in self.section("storage", "files")}

    @cached_property
    def units(self):
        return {entry["name"]: _unit(entry) for entry in self.section("systemd", "units")}

    @cached_property
    def paths(self):
        """Every path that this config owns."""
        units = self.units.values()
        return {*self.files, *(unit.path for unit in units), *(path for unit in units for path in unit.dropins)}

    @property
    def kargs(self):
        return [arg for line in self.spec.get("kernelArguments") or [] for arg in split_kargs(line)]

    @property
    def ssh_keys(self):
        return [key for user in self.section("passwd", "users") for key in user.get("sshAuthorizedKeys") or []]

    @property
    def packages(self):
        """What rpm-ostree layers on the image."""
        return self.spec.get("kernelType") or "default", self.spec.get("extensions") or []

    def content(self, path):
        return self.files[path].content if path in self.files else b""


def split_kargs(line):
    return re.findall(r'(?:[^\s"]|"[^"]*")+', line)


def _file(entry):
    contents = entry.get("contents") or {}
    header, _comma, data = (contents.get("source") or "data:,").partition(",")
    content = unquote_to_bytes(data)
    if header.endswith(";base64"):
        content = base64.b64decode(content)
    if contents.get("compression") == "gzip":
        content = gzip.decompress(content)
    owners = [entry.get(part) or {} for part in ("user", "group")]
    names = [owner.get("name") or "" if owner.get("id") is None else "" for owner in owners]
    return File(content, DEFAULT_MODE if entry.get("mode") is None else entry["mode"], *names)


def _unit(entry):
    def text(part):
        return (part.get("contents") or "").encode()

    dropins = {f"{SYSTEMD}/{entry['name']}.d/{dropin['name']}": text(dropin) for dropin in entry.get("dropins") or []}
    return Unit(entry["name"], text(entry), dropins, entry.get("enabled"), bool(entry.get("mask")))
