#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fix_generated_configs
short_description: Repair orphaned, outdated and missing generated MachineConfigs
version_added: 1.0.0
description:
  - Gives the settings of an orphaned kubelet or runtime config a new owner, which costs no reboot where the rendered
    config stays the same, or deletes it. O(orphans) decides.
  - Removes the finalizers that would delete another owner's MachineConfig.
  - Makes the controller write a missing or outdated config again, unless what generates it is failing. The controller
    is restarted only where nothing else does that, and no pool can flap.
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
  - unstick.mco._options.orphan_choices
  - unstick.mco._options.kubelet_choices
"""

EXAMPLES = r"""
- name: Adopt the orphans, if no node has to reboot for it
  unstick.mco.fix_generated_configs:

- name: Drop them, settings and all
  unstick.mco.fix_generated_configs:
    orphans: delete
    max_reboots: 3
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

from ..module_utils._operations.custom_configs import FIX_GENERATED_CONFIGS
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(FIX_GENERATED_CONFIGS)


if __name__ == "__main__":
    main()
