#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: recover_nodes
short_description: Recover stuck nodes, each with the least disruptive cure
version_added: 1.0.0
description:
  - Restores drifted files, points a stranded node at its pool's target, brings back a node whose CRI-O or kubelet a
    config stopped, repeats a lost OS update, and creates a deleted rendered config again. It explains a blocked drain,
    and evicts nothing.
  - It repairs one node at a time, and only once the cause is gone and the pool's target is verified. A node's own
    reboot and the rollout that its recovery releases both count against O(max_reboots).
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes
  - unstick.mco._options.diagnosis
  - unstick.mco._options.reporting
  - unstick.mco._options.formats
  - unstick.mco._options.consent
  - unstick.mco._options.execution
  - unstick.mco._options.triage
  - unstick.mco._options.drift_choices
  - unstick.mco._hosts
  - unstick.mco._hosts.recheck
"""

EXAMPLES = r"""
- name: Recover whatever needs no reboot
  unstick.mco.recover_nodes:

- name: Recover one worker that is down, through a bastion
  unstick.mco.recover_nodes:
    nodes: [worker-0]
    max_reboots: 1
    ssh_args: -J bastion.example.com
"""

RETURN = r"""
status:
  description: V(stuck), V(unknown), V(at_risk), V(progressing) or V(healthy).
  returned: always
  type: str
report:
  description: The report on the cluster after the run. Its key C(run) lists the repairs that were made, or would be.
  returned: on success, and on failure where the result is registered
  type: dict
run_id:
  description: The id that undoes this run. Empty where nothing was written.
  returned: success
  type: str
due:
  description: Whether a repair is due.
  returned: with O(triage), where the cluster was read
  type: bool
report_files:
  description: The files that were written.
  returned: when O(report_dir) is set
  type: list
  elements: str
"""

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.nodes import RECOVER_NODES


def main() -> None:
    run_module(RECOVER_NODES)


if __name__ == "__main__":
    main()
