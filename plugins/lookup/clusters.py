# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# ruff: noqa: E402
from __future__ import annotations

DOCUMENTATION = r"""
name: clusters
short_description: The host pattern that the collection's playbooks run on
version_added: 1.1.0
description:
  - Gives C(mco_hosts), else the group C(mco_clusters), else all hosts. Without an inventory it gives C(localhost).
  - Fails where an inventory was named but gave no host, or where C(mco_clusters) is chosen and empty.
author:
  - The unstick.mco contributors (@unstick)
"""

EXAMPLES = r"""
- name: Check the same clusters as the collection's playbooks do
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  roles:
    - unstick.mco.health_check
"""

RETURN = r"""
_raw:
  description: One host pattern.
  type: list
  elements: raw
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import InputError
from ..plugin_utils._inventory import GROUP, default_hosts, require_hosts


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[Any]:
        try:
            require_hosts(variables)
        except InputError as error:
            raise AnsibleLookupError(str(error)) from None
        chosen = self._templar.template(variables["mco_hosts"]) if variables.get("mco_hosts") else None
        if chosen and str(chosen).strip():
            return [chosen]
        if GROUP in variables["groups"] and not variables["groups"][GROUP]:
            raise AnsibleLookupError(f"the inventory gave no host in the group {GROUP}. No cluster was contacted")
        return [default_hosts(variables["groups"])]
