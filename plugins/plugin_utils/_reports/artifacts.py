"""Turns summaries into AWX artifacts, which later jobs of a workflow receive as extra variables."""

from __future__ import annotations

import hashlib
import re
from typing import Any

# By module. Only a health check's plan can have been approved, so a repair's summary must not pass for one.
PREFIXES = {
    "health_check": "mco_check_",
    "remediate": "mco_repair_",
    "preflight": "mco_preflight_",
    "rollout": "mco_rollout_",
}
_TEMPLATE_START = re.compile(r"\{(?=[{%#])|#(?=jinja2:)")


def artifact_name(module: str, cluster: str) -> str:
    """A variable's name that no other cluster has: job slices are merged by top-level key."""
    word = re.sub(r"\W", "_", cluster, flags=re.ASCII)
    mark = "" if word == cluster else "_" + hashlib.sha256(cluster.encode(errors="replace")).hexdigest()[:8]
    return PREFIXES[module] + word + mark


def without_templates(value: Any) -> Any:
    """A copy in plain strings, with a space in all that could start a template: Ansible evaluates extra variables."""
    if isinstance(value, str):
        return _TEMPLATE_START.sub(r"\g<0> ", str(value))
    if isinstance(value, dict):
        return {without_templates(key): without_templates(item) for key, item in value.items()}
    return [without_templates(item) for item in value] if isinstance(value, list) else value
