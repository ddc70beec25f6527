#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: revive_node
short_description: Bring back a node whose CRI-O or kubelet a config stopped
version_added: 1.0.0
description:
  - Points the node at its pool's target. Over SSH it then replaces the files that broke it, creates the force file, and
    restarts CRI-O and the kubelet. The daemon updates, reboots and uncordons the node. A Ready node is left alone.
  - It works on the nodes in O(nodes), one at a time, under the guards of M(unstick.mco.recover_nodes), and fails if one
    of them holds it. Check mode reads no host, so it shows the step wherever the step may be needed.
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
  - unstick.mco._hosts
  - unstick.mco._hosts.recheck
"""

EXAMPLES = r"""
- name: Bring back a control-plane node
  unstick.mco.revive_node:
    nodes: [master-0]
    max_reboots: 1
    allow_control_plane: true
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
report_files:
  description: The files that were written.
  returned: when O(report_dir) is set
  type: list
  elements: str
"""

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.nodes import REVIVE_NODE


def main() -> None:
    run_module(REVIVE_NODE)


if __name__ == "__main__":
    main()
