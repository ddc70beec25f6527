"""Works out a module's options from its task and from the host's mco_* variables."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, Callable

import yaml

from ..module_utils._model.errors import InputError
from ..module_utils._model.objects import Json
from ..module_utils._sources import connection


def resolve_arguments(spec: Json, task_args: Mapping[str, Any], variable: Callable[[str], Any]) -> Json:
    """What the task states beats the variables, and a blank value is no value."""
    aliases = {alias: name for name, option in spec.items() for alias in option.get("aliases", ())}
    stated = _tidy(spec, {aliases.get(name, name): value for name, value in task_args.items()})
    inherited = _tidy(
        spec, {name: variable(f"mco_{name}") for name in spec if name not in stated or name in connection.OPTIONS}
    )
    if any(name in stated for name in ("kubeconfig", "context", "host")):
        inherited.pop("source", None)
    others = {name: value for name, value in {**inherited, **stated}.items() if name not in connection.OPTIONS}
    return {**others, **connection.layer(stated, inherited)}


def _tidy(spec: Json, values: Mapping[str, Any]) -> Json:
    # The round trip sheds Ansible's own string and container types, which libraries reject.
    plain = json.loads(json.dumps(dict(values), default=str))
    given = {
        name: [item for item in value if _is_given(item)] if isinstance(value, list) else value
        for name, value in plain.items()
        if _is_given(value)
    }
    return {
        name: _from_text(name, spec.get(name, {}), value) if isinstance(value, str) else value
        for name, value in given.items()
    }


def _is_given(value: Any) -> bool:
    return value is not None and bool(str(value).strip())


def _from_text(name: str, option: Json, text: str) -> Any:
    """Surveys and `-e name=value` can only give text, where a list or a map may be meant."""
    kind, start = option.get("type"), text.lstrip()[0]
    structured = start in "[{" or re.match(r"\s*(---|- |[\w.-]+:(\s|$))", text)
    if kind == "dict" or (kind in ("list", "raw") and structured):
        try:
            documents = [document for document in yaml.safe_load_all(text) if document is not None]
            return documents[0] if len(documents) == 1 else documents
        except yaml.YAMLError:
            raise InputError(f"{name} is neither valid YAML nor JSON") from None
    if kind == "list":
        return [item.strip() for item in re.split(r"[,\n]", text) if item.strip()]
    return text if option.get("no_log") else text.strip()
