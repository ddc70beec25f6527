"""Works out how the next command must be started to reach this run's cluster with this run's choices.

The next command sees the inventory and the files of `-e @file`, but no play, role, task or fact of this run. So it
must state every option for which those two alone give another value.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ansible import context
from ansible.errors import AnsibleError
from ansible.inventory.helpers import get_group_vars, sort_groups
from ansible.utils.vars import load_extra_vars
from ansible.vars.plugins import get_vars_from_inventory_sources

from ..module_utils._base.errors import InputError
from ..module_utils._base.redaction import scrub
from ..module_utils._kube import connection
from ..module_utils._kube.objects import Json
from ..module_utils._operations.arguments import CHOICES, CONSENT, DIAGNOSIS
from ._arguments import MANIFEST_OPTIONS, overridden, resolve_arguments, with_environment
from ._inventory import default_hosts, host_pattern, named_sources
from ._reports.next_command import Invocation
from ._roles import Role

# What concerned this run alone.
_NOT_REPEATED = ("fail_on", "approved_plan", "triage")
# An ssh option that runs a program or sets a variable can hold a password in any form.
_FREE_TEXT_IN_SSH_ARGS = re.compile(r"command|setenv|sshpass", re.IGNORECASE)
_FLAGS = {"ask_vault_pass": "--ask-vault-pass", "ask_pass": "-k", "become": "-b", "become_ask_pass": "-K"}
_VALUES = {
    "vault_ids": "--vault-id",
    "vault_password_files": "--vault-password-file",
    "remote_user": "-u",
    "private_key_file": "--private-key",
}


class Origin(NamedTuple):
    """The task that is running, in Ansible's terms."""

    task_vars: Mapping[str, Any]
    inventory: Any
    loader: Any
    templar: Any
    # Where the operation ran, and the environment that it had there as far as that is known.
    runs_on: str
    environment: Mapping[str, str]


def with_next_role(arguments: Json, next_role_values: Json) -> Json:
    """Adds the variables of the role that runs next. What shaped the plan on the screen stays, but an opt-out wins."""
    shaping = {*CONSENT, *CHOICES, *DIAGNOSIS} - {"allow_repairs"}
    kept = {name: value for name, value in arguments.items() if name in shaping}
    return {**overridden(arguments, next_role_values), **kept}


def invocation_of(role: Role, spec: Json, arguments: Json, origin: Origin, plan: Json) -> Invocation:
    """`arguments` are this run's values for `spec`, the options of the next playbook, which wraps `role`."""
    name = str(origin.task_vars.get("inventory_hostname", "localhost"))
    # The implicit localhost, and a host that add_host made, are in no source.
    listed = bool(origin.task_vars.get("inventory_file"))
    host, sources = name if listed else "localhost", named_sources(origin.task_vars)
    files = [given for given in context.CLIARGS.get("extra_vars") or () if _is_lasting_file(given)]
    words = [
        *(("-l", host_pattern(host)) if listed else ()),
        *(word for source in sources for word in ("-i", source)),
        *_login_words(),
        *(word for file in files for word in ("-e", file)),
    ]
    lasting = {**_inventory_variables(host, sources, origin), **_file_variables(files, origin.loader)}
    spec = {**spec, "hosts": {"type": "raw"}, "delegate_to": {"type": "str"}}
    shared, pinned = _resolved(role, spec, lasting, origin.templar)
    given = {"cluster_name": host, "delegate_to": "localhost", **overridden(shared, pinned)}

    wanted = {"cluster_name": name, **arguments, "delegate_to": origin.runs_on}
    # A dump's run used no connection, so the environment says nothing about its cluster.
    if not wanted.pop("source", None):
        wanted = with_environment(wanted, origin.environment)
    if "hosts" in given or not _is_default_host(host, origin.task_vars["groups"]):
        wanted["hosts"] = host_pattern(host)
    # A blank value unsets what the inventory would add.
    stated = {
        option: wanted.get(option, "")
        for option in {**wanted, **given}
        if option not in _NOT_REPEATED and wanted.get(option) != given.get(option)
    }
    # The role's own variable would beat the mco_* one that this command gives.
    unpinned = [option for option in pinned if option in stated or f"mco_{option}" in _releasing_variables(plan)]
    stated.update({option: wanted.get(option, "") for option in unpinned})
    inherited = connection.from_environment(os.environ)
    secrets = [option for option, value in stated.items() if value and _may_be_secret(option, spec[option], value)]
    return Invocation(
        role.name,
        [str(word) for word in words],
        {
            **{role.variable(option): "" for option in unpinned},
            **{f"mco_{option}": value for option, value in stated.items() if option not in secrets},
        },
        [f"mco_{option}" for option in secrets if stated[option] != inherited.get(option)],
        _expected_id(wanted),
    )


def _releasing_variables(plan: Json) -> set[str]:
    holds = (hold for repair in plan["repairs"] for hold in repair["holds"])
    return {*plan["consent"], *(hold["variable"] for hold in holds if hold["choices"])}


def _is_default_host(host: str, groups: Mapping[str, Any]) -> bool:
    pattern = default_hosts(groups)
    return host in groups.get(pattern, [pattern])


def _is_lasting_file(given: str) -> bool:
    """Standard input and a shell's `<(...)` cannot be read again."""
    return given.startswith("@") and not given.startswith(("@/dev/std", "@/dev/fd/", "@/proc/"))


def _login_words() -> Iterator[str]:
    """What opens the vault, and the way to a bastion."""
    yield from (flag for name, flag in _FLAGS.items() if context.CLIARGS.get(name))
    for name, flag in _VALUES.items():
        values = context.CLIARGS.get(name) or ()
        for value in [values] if isinstance(values, str) else values:
            yield from (flag, value)


def _inventory_variables(name: str, sources: list[str], origin: Origin) -> Json:
    """Without the group_vars and host_vars beside this run's playbook."""
    host = origin.inventory.get_host(name)
    groups = sort_groups(host.get_groups() or [origin.inventory.groups["all"]])
    return {
        **get_group_vars(groups),
        **get_vars_from_inventory_sources(origin.loader, sources, groups, "task"),
        **host.get_vars(),
        **get_vars_from_inventory_sources(origin.loader, sources, [host], "task"),
    }


def _file_variables(files: list[str], loader: Any) -> Json:
    """Where no typed value beat a file's, Ansible's own copy is taken: only that is trusted as a template."""
    extra = load_extra_vars(loader)
    loaded = {name: value for file in files for name, value in loader.load_from_file(file[1:]).items()}
    return {name: extra[name] if extra.get(name, ...) == value else value for name, value in loaded.items()}


def _resolved(role: Role, spec: Json, variables: Json, templar: Any) -> tuple[Json, Json]:
    """What the mco_* variables give to the options, and what the role's own do."""
    templar = templar.copy_with_new_env(available_variables=variables)

    def variable(name: str) -> Any:
        try:
            return templar.template(variables[name]) if variables.get(name) is not None else None
        except AnsibleError:
            return None

    try:
        return resolve_arguments(spec, {}, variable), role.values(spec, variable)
    except InputError:
        return {}, {}


def _may_be_secret(name: str, option: Json, value: Any) -> bool:
    return bool(
        any(part.get("no_log") for part in (option, *option.get("options", {}).values()))
        or (name == "kubeconfig" and not isinstance(value, str))
        or (name in MANIFEST_OPTIONS and bool(re.search(r"[{\n]|: ", str(value))))
        or (name == "ssh_args" and _FREE_TEXT_IN_SSH_ARGS.search(str(value)))
        or (name == "proxy" and "@" in str(value))
        or scrub(value) != value
    )


def _expected_id(arguments: Json) -> str | None:
    """The id that mco_cluster_id demands of this cluster. A map that leaves it out demands one that none has."""
    demanded = arguments.get("cluster_id")
    if isinstance(demanded, dict):
        demanded = demanded.get(arguments["cluster_name"]) or ""
    return None if demanded is None else str(demanded).strip()
