"""Which hosts of the inventory are clusters, and whether the inventory can be relied on.

Ansible only warns about an inventory that it cannot parse. A run would then go on with the current kubeconfig.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ansible import constants
from ansible.inventory.manager import IGNORED
from ansible.utils.path import unfrackpath

from ..module_utils._base.errors import InputError
from ..module_utils._base.text import listing

GROUP = "mco_clusters"
_STOCK_SOURCE = "/etc/ansible/hosts"


def named_sources(variables: Mapping[str, Any]) -> list[str]:
    """The sources that -i, ANSIBLE_INVENTORY or ansible.cfg names."""
    sources = [str(source) for source in variables.get("ansible_inventory_sources") or () if source]
    is_stock = sources == [_STOCK_SOURCE] and constants.config.get_config_value_and_origin("DEFAULT_HOST_LIST")[1]
    return [] if is_stock == "default" else sources


def require_hosts(variables: Mapping[str, Any]) -> None:
    sources = named_sources(variables)
    if sources and not variables["groups"]["all"]:
        raise InputError(
            f"the inventory {listing(sources)} gave no host: it is missing, empty or not valid. No cluster was "
            "contacted. To work on the current kubeconfig, name no inventory, or give -i localhost,"
        )


def require_parsed(variables: Mapping[str, Any], parsed: Collection[str]) -> None:
    """A source that failed may have held the cluster's address, or its opt-out."""
    sources = named_sources(variables) or filter(os.path.exists, [_STOCK_SOURCE])
    failed = [file for source in sources for file in _files_of(source) if file not in parsed]
    if failed:
        raise InputError(
            f"Ansible could not parse the inventory {listing(failed)}: see its warnings. No cluster was contacted"
        )


def _files_of(source: str) -> Iterator[str]:
    """As Ansible walks a source. A list of hosts is its own only file."""
    path = source if "," in source else unfrackpath(source, follow=False)
    if not os.path.isdir(path):
        yield path
        return
    for name in sorted(os.listdir(path)):
        if not IGNORED.search(os.fsencode(name)):
            yield from _files_of(os.path.join(path, name))


def default_hosts(groups: Mapping[str, Collection[str]]) -> str:
    """The pattern that the playbooks run on without mco_hosts."""
    return GROUP if GROUP in groups else "all" if groups["all"] else "localhost"


def host_pattern(host: str) -> str:
    """A pattern for this host alone. Ansible takes a host's exact name before a group's."""
    if re.fullmatch(r"[\w.-]+", host):
        return host
    if re.fullmatch(r"\w[\w./:@ -]*\w", host):
        # Without a comma, Ansible would split the name at its colons and spaces.
        return f"{host},"
    return "~" + re.sub(r"[^\w\x80-\U0010ffff]", lambda found: f"\\x{ord(found[0]):02x}", host) + r"\Z"
