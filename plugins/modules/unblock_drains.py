#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: unblock_drains
short_description: Free the pods that block a drain
version_added: 1.1.0
description:
  - A rolling restart moves a Deployment's pod with no downtime, where its strategy, volumes and the free nodes allow
    that. Otherwise a pod can be deleted, which causes downtime. Each waits until it is named.
  - It never touches a disruption budget, a control-plane guard pod or a virtual machine's pod.
  - It needs the tier C(repair-workloads).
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
  - unstick.mco._options.drain_choices
"""

EXAMPLES = r"""
- name: Move the only pod of a Deployment off the draining node
  unstick.mco.unblock_drains:
    restart_workloads: [shop/web]
    max_reboots: 3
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

from ..module_utils._operations.everyday import UNBLOCK_DRAINS
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(UNBLOCK_DRAINS)


if __name__ == "__main__":
    main()
