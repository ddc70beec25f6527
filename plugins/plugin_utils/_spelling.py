"""Finds mco_* variables that would be ignored in silence: misspelt names, and values cut short at a space."""

from __future__ import annotations

import difflib
import importlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible.parsing.splitter import split_args

from ..module_utils._base.errors import InputError
from ..module_utils._base.text import listing
from ..module_utils._kube.objects import Json
from ..module_utils._operations.arguments import CHECK_DRIFT, REMEDIATING
from ..module_utils._operations.fleet import FLEET_WAVES
from ._arguments import MANIFEST_OPTIONS

_OURS = re.compile(r"mco[_-]", re.IGNORECASE)
# Names that are no module's option. The last is the inventory group's, which a list of clusters may well share.
_OTHER_NAMES = ("hosts", "delegate_to", "clusters")


def check_names(variables: Mapping[str, Any], spec: Json) -> list[str]:
    """Refuses a name that is close to a real one, and returns a warning about any others: users have their own."""
    usual = {f"mco_{name}" for name in (*spec, *REMEDIATING, *CHECK_DRIFT, *FLEET_WAVES.argument_spec, *_OTHER_NAMES)}
    others = [name for name in variables if _OURS.match(name) and name not in usual and not _is_result(variables[name])]
    if not others:
        return []
    known = sorted(usual | {f"mco_{name}" for name in _all_options()})
    meant = {name: _closest(name, known) for name in sorted(others) if name not in known}
    slips = [f"{name} is not a variable of unstick.mco: did you mean {real}?" for name, real in meant.items() if real]
    if slips:
        raise InputError(f"{' '.join(slips)} Nothing was done. If a variable is your own, give it another name")
    return [f"unstick.mco does not know {listing(meant, 20)}; docs/variables.md lists its variables"] if meant else []


def check_extra_vars(arguments: Iterable[str]) -> None:
    """Ansible splits `-e "a=b, c"` at the space, and drops the words that have no `=`."""
    for argument in arguments:
        if argument.startswith(("@", "{", "[")):
            continue
        assignments: list[list[str]] = []
        for word in filter(None, map(str.strip, split_args(argument))):
            if "=" in word[1:] or _OURS.match(word) or not assignments:
                assignments.append([])
            assignments[-1].append(word)
        for first, *dropped in assignments:
            if _OURS.match(first) and (dropped or "=" not in first):
                raise InputError(f"{_cut_short(first, dropped)}. Nothing was done")


def _cut_short(assignment: str, dropped: list[str]) -> str:
    """Only a list is quoted: any other value may be a secret."""
    name, equals, start = assignment.partition("=")
    if not equals:
        return f"-e gives {name} no value: write {name}=VALUE, with no space"
    option = name.removeprefix("mco_")
    if option in MANIFEST_OPTIONS or _all_options().get(option, {}).get("type") == "list":
        items = ",".join(item for word in (start, *dropped) for item in word.split(",") if item)
        return f"-e cuts {name} short at a space: did you mean {name}={items}?"
    return f"""-e cuts {name} short at a space: write it as -e '{{"{name}": "..."}}'"""


def _is_result(value: Any) -> bool:
    """A registered result, or a summary that an earlier job published."""
    return isinstance(value, Mapping) and ("changed" in value or "schema_version" in value)


def _all_options() -> Json:
    """Of every module. Importing them all takes time, so it is left until a name is in doubt."""
    files = sorted((Path(__file__).parent.parent / "action").glob("[a-z]*.py"))
    actions = [importlib.import_module(f"..action.{file.stem}", __package__).ActionModule for file in files]
    return {name: option for action in actions for name, option in action.operation.argument_spec.items()}


def _closest(name: str, known: Iterable[str]) -> str:
    """The known name that is one slip away, or two for a long name; or nothing."""
    typed = _letters(name)
    slips, closest = min((_slips(typed, _letters(real)), real) for real in known)
    return closest if slips <= (2 if len(_letters(closest)) >= 9 else 1) else ""


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name[4:].lower())


def _slips(typed: str, real: str) -> int:
    """Letters added, dropped or changed. A wrong order, or the singular of a plural in -ies, is one slip."""
    if typed != real and (sorted(typed) == sorted(real) or re.sub("y$", "ies", typed) == real):
        return 1
    edits = difflib.SequenceMatcher(None, typed, real).get_opcodes()
    return sum(
        max(end - start, real_end - real_start) for kind, start, end, real_start, real_end in edits if kind != "equal"
    )
