"""Finds variables that would be ignored in silence: misspelt names, and values cut short at a space."""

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
from ._roles import GATE, HOOKS, Role

_OURS = re.compile(r"mco[_-]", re.IGNORECASE)
# Names that are no module's option.
_OTHER_NAMES = ("hosts", "delegate_to", *HOOKS, *GATE)
# The inventory group's name, which a user's own list of clusters may well share. As a variable it selects nothing.
_GROUP = "mco_clusters"
# What a role sets itself, after its prefix.
_ROLES_OWN = ("result", "order", "waves", "canary")
# A role's name of this length is one slip from ordinary words.
_SHORT_NAME = 4
_ASSIGNMENT = re.compile(r"\w[\w-]*=")
# This option of ssh takes the next word, which looks like an assignment.
_OPEN_SSH_OPTION = re.compile(r"\w+_ssh_args=-\w*o")


def check_names(variables: Mapping[str, Any], spec: Json) -> list[str]:
    """Refuses a name that is close to a real one, and returns a warning about any others: users have their own."""
    usual = {f"mco_{name}" for name in (*spec, *REMEDIATING, *CHECK_DRIFT, *FLEET_WAVES.argument_spec, *_OTHER_NAMES)}
    others = [name for name in variables if _OURS.match(name) and name not in usual and not _is_result(variables[name])]
    if not others:
        return []
    known = sorted(usual | {f"mco_{name}" for name in _all_options()})
    meant = {name: "" if name == _GROUP else _closest(name, known) for name in sorted(others) if name not in known}
    slips = [f"{name} is not a variable of unstick.mco: did you mean {real}?" for name, real in meant.items() if real]
    if slips:
        raise InputError(f"{' '.join(slips)} Nothing was done. If a variable is your own, give it another name")
    return [f"unstick.mco does not know {listing(meant, 20)}; docs/variables.md lists its variables"] if meant else []


def check_role_names(role: Role, variables: Mapping[str, Any], parameters: Iterable[str] = ()) -> list[str]:
    """Refuses what looks like a variable of the role and is none. A far-off name may be the user's: it is warned of.

    `parameters` are the names that stand beside the role's name in a play's `roles`.
    """
    prefix, known = f"{role.name}_", {role.variable(option): option for option in role.options}
    own = {*known, *(prefix + name for name in _ROLES_OWN)}
    suspects = {name for name in variables if _role_part(role, name) or _has_misspelt_role(name, role, known)}
    suspects.update(name for name in parameters if name in role.options)
    unknown = sorted(name for name in suspects - own if not _is_result(variables.get(name)))
    if not unknown:
        return []
    advice = {name: _role_advice(name, role, known) for name in unknown}
    refused = [name for name in unknown if advice[name]]
    if refused:
        slips = " ".join(f"{name} is not a variable of the role {role.name}{advice[name] or '.'}" for name in refused)
        raise InputError(f"{slips} Nothing was done. If a variable is your own, give it another name")
    return [f"the role {role.name} does not know {listing(unknown, 20)}; ansible-doc -t role lists its variables"]


def _role_part(role: Role, name: str) -> str:
    """What follows the role's name in a variable's name."""
    found = re.match(f"{role.name}[_-](.+)", name, re.IGNORECASE)
    return found[1] if found else ""


def _has_misspelt_role(name: str, role: Role, known: Mapping[str, str]) -> bool:
    starts = (name.removesuffix(f"_{option}") for option in known.values() if name.endswith(f"_{option}"))
    return len(role.name) > _SHORT_NAME and any(_slips(start, role.name) == 1 for start in starts)


def _role_advice(name: str, role: Role, known: Mapping[str, str]) -> str:
    """The end of the refusal's sentence, where the name shows what was meant."""
    typed = _role_part(role, name) or name
    if typed not in role.options and typed in (*_all_options(), *_OTHER_NAMES):
        return f", which has no option {typed}."
    spellings = {f"mco_{part}": real for real, option in known.items() for part in (option, _role_part(role, real))}
    meant = spellings.get(_closest(f"mco_{typed}", spellings))
    meant = meant or next((real for real in known if _slips(name, real) == 1), "")
    return f": did you mean {meant}?" if meant else ""


def check_extra_vars(arguments: Iterable[str], role: Role | None = None) -> None:
    """Ansible splits `-e "a=b, c"` at the space. It drops words without `=`, and makes variables of the others."""
    ours = re.compile(f"(mco|{role.name})[_-]", re.IGNORECASE) if role else _OURS
    for argument in arguments:
        if argument.startswith(("@", "{", "[")):
            continue
        assignments: list[list[str]] = []
        for word in filter(None, map(str.strip, split_args(argument))):
            is_ssh_setting = assignments and _OPEN_SSH_OPTION.fullmatch(assignments[-1][-1])
            if (_ASSIGNMENT.match(word) and not is_ssh_setting) or ours.match(word) or not assignments:
                assignments.append([])
            assignments[-1].append(word)
        for first, *dropped in assignments:
            if ours.match(first) and (dropped or "=" not in first):
                raise InputError(f"{_cut_short(first, dropped, ours)} Nothing was done")
            if first.partition("=")[0] == _GROUP:
                raise InputError(f"-e {_GROUP} selects no cluster: use mco_hosts or -l. Nothing was done")


def _cut_short(assignment: str, dropped: list[str], prefix: re.Pattern[str]) -> str:
    """Only a list is quoted: any other value may be a secret."""
    name, equals, start = assignment.partition("=")
    if not equals:
        return f"-e gives {name} no value: write {name}=VALUE, with no space."
    option = prefix.sub("", name, count=1)
    if option in MANIFEST_OPTIONS or _all_options().get(option, {}).get("type") == "list":
        items = ",".join(item for word in (start, *dropped) for item in word.split(",") if item)
        return f"-e cuts {name} short at a space: did you mean {name}={items}?"
    return f"""-e cuts {name} short at a space: write it as -e '{{"{name}": "..."}}'."""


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
