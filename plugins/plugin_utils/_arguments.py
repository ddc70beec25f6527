"""Works out a module's options from its task and from the host's mco_* variables."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any, Callable

import yaml
from ansible.module_utils.common.validation import check_type_list

from ..module_utils._base.errors import InputError
from ..module_utils._kube import connection
from ..module_utils._kube.objects import Json

# Their text is left to the manifests' reader, whose YAML is that of `oc apply`.
MANIFEST_OPTIONS = ("manifests", "deletions")
# The start of a YAML list or map. An IPv6 address in brackets is neither.
_STRUCTURED = re.compile(r"\s*(\[(?![0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*\])|\{|---|- |[\w.-]+:(\s|$))")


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


def overridden(arguments: Json, stronger: Json) -> Json:
    """The arguments with the stronger ones laid over them, without mixing the logins of two clusters."""
    others = {name: value for name, value in {**arguments, **stronger}.items() if name not in connection.OPTIONS}
    return {**others, **connection.layer(stronger, arguments)}


def with_environment(arguments: Json, environment: Mapping[str, str]) -> Json:
    """The arguments with what K8S_AUTH_* and KUBECONFIG add to them, for a process that lacks those variables."""
    others = {name: value for name, value in arguments.items() if name not in connection.OPTIONS}
    options = connection.layer(arguments, connection.from_environment(environment))
    if environment.get("KUBECONFIG") and (options.get("context") or not options.get("host")):
        options.setdefault("kubeconfig", environment["KUBECONFIG"])
    return {**others, **options}


def with_absolute_paths(spec: Json, arguments: Json) -> Json:
    """For a module on the control node, which Ansible starts in another folder."""

    def absolute(path: str) -> str:
        return path if not path or path.startswith(("~", "$")) else os.path.abspath(path)

    paths = {name: absolute(str(value)) for name, value in arguments.items() if spec[name].get("type") == "path"}
    if isinstance(arguments.get("kubeconfig"), str):
        paths["kubeconfig"] = os.pathsep.join(map(absolute, arguments["kubeconfig"].split(os.pathsep)))
    return {**arguments, **paths}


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
    if name in MANIFEST_OPTIONS:
        return text
    kind = option.get("type")
    if kind == "dict" or (kind in ("list", "raw") and _STRUCTURED.match(text)):
        try:
            documents = [document for document in yaml.safe_load_all(text) if document is not None]
            return documents[0] if len(documents) == 1 else documents
        except yaml.YAMLError:
            raise InputError(f"{name} is neither valid YAML nor JSON") from None
    if kind == "list":
        return [item.strip() for line in text.splitlines() for item in check_type_list(line) if item.strip()]
    return text if option.get("no_log") else text.strip()
