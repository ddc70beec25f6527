"""Runs the user's own programs on the sources that need one: Kustomize folders and Butane files."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from .._mco.daemon.messages import quote

# Where each object was read from, which the build is asked to record.
ORIGIN = "config.kubernetes.io/origin"
_KUSTOMIZERS = (("kustomize", "build"), ("oc", "kustomize"), ("kubectl", "kustomize"))
_SECONDS = 300


class NotBuilt(Exception):
    """The message says why, and what to give instead."""


class Built(NamedTuple):
    text: str
    program: str
    # The folder from which the paths in ORIGIN start.
    base: str = ""


def kustomize(folder: Path) -> Built:
    """The first of the programs on the PATH builds it, as the only resource of a kustomization that records origins."""
    command = next((command for command in _KUSTOMIZERS if shutil.which(command[0])), None)
    instead = f"give the output of `oc kustomize {folder}` instead"
    if not command:
        raise NotBuilt(f"none of kustomize, oc and kubectl is on the PATH; install one, or {instead}")
    with tempfile.TemporaryDirectory() as name:
        base = os.path.realpath(name)
        outer = {"resources": [os.path.relpath(folder.resolve(), base)], "buildMetadata": ["originAnnotations"]}
        Path(base, "kustomization.yaml").write_text(json.dumps(outer))
        return Built(_output([*command, base], instead), command[0], base)


def butane(source: Path) -> Built:
    instead = "commit its output beside it"
    if not shutil.which("butane"):
        raise NotBuilt(f"butane is not on the PATH; install it, or {instead}")
    source = source.absolute()
    return Built(
        _output(["butane", "--files-dir", str(source.parent), str(source)], f"correct it, or {instead}"), "butane"
    )


def _output(command: list[str], instead: str) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NotBuilt(f"{command[0]} did not finish ({type(error).__name__}); {instead}") from None
    if done.returncode:
        said = " ".join(line for line in done.stderr.splitlines() if not line.startswith("#"))
        # Kustomize repeats the whole chain of folders before each cause.
        cause = said.rpartition("': ")[2].strip()
        raise NotBuilt(f"{command[0]} says: {quote(cause, most=300)}; {instead}")
    return done.stdout
