#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: revert_change
short_description: Take back the change that a finding blames
version_added: 1.1.0
description:
  - A new object is backed up and deleted. An edited one gets its earlier contents back, where the last good rendered
    config proves what they were. Each waits until it is named in O(revert).
  - The same run recovers the nodes that the change stranded or took down. Nodes that never got it do not reboot.
  - An object that Git or an operator owns is not edited.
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
  - unstick.mco._options.revert_choices
  - unstick.mco._hosts
  - unstick.mco._hosts.recheck
"""

EXAMPLES = r"""
- name: Take back a bad MachineConfig, and bring back the node that it took down
  unstick.mco.revert_change:
    revert: [MachineConfig/99-worker-mirror]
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

from ..module_utils._operations.everyday import REVERT_CHANGE
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(REVERT_CHANGE)


if __name__ == "__main__":
    main()
