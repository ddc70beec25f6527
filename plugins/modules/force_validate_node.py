#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: force_validate_node
short_description: Make the daemon rewrite a node, with the force file
version_added: 1.0.0
description:
  - Points the node at its pool's target and creates C(/run/machine-config-daemon-force). The daemon then drains the
    node, rewrites its files and reboots it. A node that is Done and has no drift is left alone.
  - It is held where the daemon would skip the drain, and it removes a force file that the daemon has not taken.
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
- name: Rewrite a drifted worker
  unstick.mco.force_validate_node:
    nodes: [worker-0]
    max_reboots: 1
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
from ..module_utils._operations.nodes import FORCE_VALIDATE_NODE


def main() -> None:
    run_module(FORCE_VALIDATE_NODE)


if __name__ == "__main__":
    main()
