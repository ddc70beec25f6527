"""Puts findings in order."""

from __future__ import annotations

from .._model.snapshot import Snapshot
from .findings import CRITICAL, INFO, WARNING, Finding


def link(snapshot: Snapshot, findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: ((CRITICAL, WARNING, INFO).index(finding.severity), finding.id))
