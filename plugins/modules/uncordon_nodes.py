#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: uncordon_nodes
short_description: Uncordon nodes that were left cordoned
version_added: 1.0.0
description:
  - Uncordons nodes that are Done and Ready, and checks that they stay so. A cordon that is not known to be the Machine
    Config Operator's needs the node's name in O(uncordon), and no host access.
  - A node that was drained and never released may have been marked Done by hand, so its disk is verified first.
  - The rollout that an uncordon releases counts against O(max_reboots).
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
  - unstick.mco._options.uncordon_choices
  - unstick.mco._hosts
  - unstick.mco._hosts.recheck
"""

EXAMPLES = r"""
- name: End the maintenance of a worker
  unstick.mco.uncordon_nodes:
    uncordon: [worker-0]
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
from ..module_utils._operations.nodes import UNCORDON_NODES


def main() -> None:
    run_module(UNCORDON_NODES)


if __name__ == "__main__":
    main()
