#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pool_info
short_description: List the state of every MachineConfigPool and node
version_added: 1.0.0
description:
  - Returns each pool's conditions and counts, and each node's pool, state, current and desired config, and reason.
  - Of a live cluster it reads only the pools and the nodes.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes.read_only
"""

EXAMPLES = r"""
- name: Read the pools and nodes
  unstick.mco.pool_info:
    kubeconfig: ~/.kube/prod
  register: mco

- name: Name the degraded nodes
  ansible.builtin.debug:
    msg: "{{ mco.nodes | selectattr('state', 'eq', 'Degraded') | map(attribute='name') }}"
"""

RETURN = r"""
pools:
  description: Every pool.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The pool's name.
      type: str
    current_config:
      description: The rendered config that all its nodes last reached.
      type: str
    target_config:
      description: The rendered config that its nodes should reach.
      type: str
    paused:
      description: Whether it is paused.
      type: bool
    updated:
      description: Its C(Updated) condition.
      type: bool
    updating:
      description: Its C(Updating) condition.
      type: bool
    degraded:
      description: Its C(Degraded) condition.
      type: bool
    max_unavailable:
      description: How many of its nodes may be unavailable at once.
      type: int
    machine_count:
      description: Its nodes.
      type: int
    ready_machine_count:
      description: Those that are updated and ready.
      type: int
    updated_machine_count:
      description: Those that are on the target.
      type: int
    unavailable_machine_count:
      description: Those that are unavailable.
      type: int
    degraded_machine_count:
      description: Those that are degraded.
      type: int
    conditions:
      description: Every condition, with C(type), C(status), C(reason), C(message) and C(since).
      type: list
      elements: dict
nodes:
  description: Every node.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The node's name.
      type: str
    pool:
      description: The pool that manages it, or null where none does.
      type: str
    state:
      description: V(Done), V(Working), V(Degraded) or V(Unreconcilable).
      type: str
    current_config:
      description: The rendered config that its daemon last completed.
      type: str
    desired_config:
      description: The rendered config that its daemon is told to reach.
      type: str
    reason:
      description: The daemon's last error.
      type: str
    ready:
      description: Whether it is Ready.
      type: bool
    cordoned:
      description: Whether it is unschedulable.
      type: bool
"""

from ..module_utils._operations.diagnosis import POOL_INFO
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(POOL_INFO)


if __name__ == "__main__":
    main()
