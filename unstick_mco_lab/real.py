"""Upstream's own machine-config-controller in place of the stand-in."""

from __future__ import annotations

import os
import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import yaml

from . import prerequisites
from .cluster import CONTROLLER
from .isolation import require_isolation
from .kinds import MCO_NAMESPACE
from .objects import dig, name_of
from .process import THRIFTY_GO, Process, free_ports
from .release import Release, flavour_of

VARIABLES = {
    "controller": "MCO_LAB_CONTROLLER",
    "templates": "MCO_LAB_TEMPLATES",
    "crds": "MCO_LAB_CRDS",
    "prerequisites": "MCO_LAB_PREREQUISITES",
    "next_controller": "MCO_LAB_NEXT_CONTROLLER",
    "daemon": "MCO_LAB_DAEMON",
}
SAMPLE_PERIOD, IDLE_CPU_SHARE = 2, 0.015


class Unsupported(Exception):
    """This lab cannot show that: another release than its real controller's, say."""


class Upstream(NamedTuple):
    controller: Path
    templates: Path
    crds: Path
    prerequisites: Path
    next_controller: Path | None = None  # the same code with another hash, for upgrades
    daemon: Path | None = None

    @classmethod
    def from_environment(cls, **overrides):
        """None unless a real controller is asked for."""
        given = {field: overrides.get(field) or os.environ.get(variable) for field, variable in VARIABLES.items()}
        paths = {field: Path(value).resolve() for field, value in given.items() if value}
        for field, variable in VARIABLES.items() if paths else ():
            if field not in paths and field not in cls._field_defaults:
                raise ValueError(f"a real mode needs --{field} or {variable} as well")
            if field in paths and not paths[field].exists():
                raise ValueError(f"{paths[field]} does not exist ({variable})")
        return cls(**paths) if paths else None

    def definitions(self):
        return [_as_v1(yaml.load(path.read_text(), yaml.CSafeLoader)) for path in sorted(self.crds.glob("*.yaml"))]


class RealController:
    quiet_period = 10  # twice the five seconds that it waits after an event

    def __init__(self, upstream, plane):
        require_isolation()
        self._upstream, self._plane = upstream, plane
        binaries = filter(None, (upstream.controller, upstream.next_controller))
        self._binaries = {_identify(binary): binary for binary in binaries}
        self.minor = re.search(r"\d+\.\d+", next(iter(self._binaries))[0])[0]
        self.flavour = flavour_of(self.minor)
        self._help = _output(upstream.controller, "start", "--help")
        self._log = plane.folder / "controller.log"
        self._process = None
        self.reset()

    def reset(self):
        self.release, self.starts, self._frozen = None, 0, False

    def release_for(self, flavour, version):
        """The first binary after a reset, and the other one at each upgrade."""
        if flavour != self.flavour or not version.startswith(self.minor + "."):
            raise Unsupported(f"this lab runs the real {self.minor} controller, not {version}")
        others = [build for build in self._binaries if not self.release or build[1] != self.release.controller_hash]
        if not others:
            raise Unsupported(f"an upgrade needs a second binary with another hash ({VARIABLES['next_controller']})")
        return Release(flavour, version, *others[0])

    def add_prerequisites(self, objects):
        """The lab's objects, completed with those that only the real controller needs."""
        prerequisites.complete(self._plane.api, self._upstream.prerequisites, objects)
        return objects

    def start(self, release):
        self.stop()
        self.release = release
        self.starts += 1
        for lock in ("Lease", "ConfigMap"):  # or the new leader waits for the old one's time to run out
            self._plane.api.delete(lock, CONTROLLER, MCO_NAMESPACE)
        prerequisites.adopt(self._plane.api, release)
        flags = {
            "--kubeconfig": self._plane.kubeconfig_for("lab"),
            "--templates": self._upstream.templates,
            "--resourcelock-namespace": MCO_NAMESPACE,
            "--payload-version": release.version,
            "--metrics-listen-address": f"127.0.0.1:{free_ports(1)[0]}",
            "--streams-cache": self._plane.folder / "streams",
        }
        binary = self._binaries[release.controller_version, release.controller_hash]
        known = [f"{flag}={value}" for flag, value in flags.items() if f"{flag} " in self._help]
        self._process = Process([binary, "start", *known], self._log, THRIFTY_GO)
        self._sampled_at, self._used, self._computing = time.monotonic(), 0, True
        self.frozen = self._frozen

    def stop(self):
        if self._process:
            self._process.stop()
        self._process = None

    @property
    def frozen(self):
        return self._frozen

    @frozen.setter
    def frozen(self, frozen):
        self._frozen = frozen
        if self._process:
            self._process.suspend(frozen)

    @property
    def busy(self):
        """On a crowded machine one sync can outlast the quiet period, with nothing to show for it but CPU time."""
        return bool(self._process) and self._computing

    def tick(self):
        if self._process:
            self._process.check()
            now = time.monotonic()
            if now - self._sampled_at >= SAMPLE_PERIOD:
                used = self._process.cpu_seconds
                self._computing = used - self._used > IDLE_CPU_SHARE * (now - self._sampled_at)
                self._sampled_at, self._used = now, used

    def retry_now(self):
        """It keeps its own back-off."""

    def age(self, seconds):
        """Its log keeps the true times."""

    def log(self):
        return self._log.read_text(errors="replace") if self._log.exists() else ""


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _identify(binary):
    """The version and the hash that a binary reports."""
    output = _output(binary, "version")
    found = re.search(r"(v\d\S*)-([0-9a-f]{40})", output)
    if not found:
        raise ValueError(f"{binary} reports no version with a hash: {output.strip()}")
    return found.groups()


def _as_v1(crd):
    """The CRDs of 4.6 are v1beta1, which today's API server no longer serves."""
    if not crd["apiVersion"].endswith("v1beta1"):
        return crd
    spec = crd["spec"]
    version = {
        "name": spec.get("version") or spec["versions"][0]["name"],
        "served": True,
        "storage": True,
        "schema": spec["validation"],
        "subresources": dig(spec, "subresources", default={}),
    }
    kept = {key: spec[key] for key in ("group", "names", "scope")}
    return {"kind": crd["kind"], "metadata": {"name": name_of(crd)}, "spec": {**kept, "versions": [version]}}
