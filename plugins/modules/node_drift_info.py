#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_drift_info
short_description: Compare nodes' disks with their rendered configs
version_added: 1.0.0
description:
  - Compares files, modes, units, drop-ins, kernel arguments, the booted image and the daemon's record of its config
    with the rendered config that the daemon validates against, and looks for a leftover force file.
  - The daemon reports only the first difference. This module reports all, each with its source MachineConfig, and
    never a file's contents.
  - It only reads, in check mode too, and needs no Python on the nodes. It fails if a host cannot be read.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes.read_only
  - unstick.mco._hosts
options:
  nodes:
    description: The nodes to compare. All by default.
    type: list
    elements: str
    default: []
  pools:
    description: Compare only the nodes of these pools.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Compare the workers' disks
  unstick.mco.node_drift_info:
    pools: [worker]
  register: disks

- name: Stop if any has drifted
  ansible.builtin.assert:
    that: disks.drifted == []
"""

RETURN = r"""
drifted:
  description: The names of the nodes that have drifted.
  returned: when the cluster could be read
  type: list
  elements: str
nodes:
  description: Each node that was compared.
  returned: when the cluster could be read
  type: list
  elements: dict
  contains:
    name:
      description: The node's name.
      type: str
    config:
      description: The rendered config that it was compared with.
      type: str
    disk_config:
      description: The rendered config that the daemon's record on the disk names, or null.
      type: str
    booted_image:
      description: The OS image that it runs, or null on RHEL.
      type: str
    boot_id:
      description: The id of its current boot.
      type: str
    drift:
      description:
        - Every difference, with C(kind), C(name), C(problem), C(expected), C(actual), C(validated) and
          C(source). C(validated) is false for a difference that the daemon does not mind.
        - C(kind) is V(file), V(unit), V(dropin), V(enablement), V(kernel_argument), V(os_image), V(current_config),
          V(force_file), or V(left_over) for a file of a config that the node no longer has.
      type: list
      elements: dict
not_compared:
  description: The other nodes, each with C(name) and C(why).
  returned: when the cluster could be read
  type: list
  elements: dict
"""

from ..module_utils._operations.drift import NODE_DRIFT_INFO
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(NODE_DRIFT_INFO)


if __name__ == "__main__":
    main()
