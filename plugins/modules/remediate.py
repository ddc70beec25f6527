#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: remediate
short_description: Repair a stuck Machine Config Operator, causes before symptoms
version_added: 1.0.0
description:
  - Diagnoses, makes every config repair under one pause, then repairs nodes one at a time, verifies, and diagnoses
    again.
  - A repair that lacks consent or needs a choice is held. Nothing of it is written, and the output names the variable
    that releases it.
  - It is safe to kill. The next run finishes what a killed one began.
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
  - unstick.mco._hosts
  - unstick.mco._hosts.recheck
  - unstick.mco._options.registry_choices
  - unstick.mco._options.kubelet_choices
  - unstick.mco._options.orphan_choices
  - unstick.mco._options.drift_choices
  - unstick.mco._options.uncordon_choices
  - unstick.mco._options.revert_choices
  - unstick.mco._options.unpause_choices
  - unstick.mco._options.drain_choices
notes:
  - Where a health check earlier in an AWX workflow has passed its artifacts on, and O(approved_plan) is unset, its plan
    is the approved one. The value V(artifacts) insists on that.
"""

EXAMPLES = r"""
- name: Preview the repairs
  unstick.mco.remediate:
  check_mode: true
  diff: true

- name: Repair, at the cost of up to two reboots
  unstick.mco.remediate:
    max_reboots: 2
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
  description: Whether the cluster has a place in the waves.
  returned: with O(triage), where the cluster was read
  type: bool
identity:
  description: The same for two hosts that are one cluster.
  returned: with O(triage), where the cluster was read
  type: str
report_files:
  description: The files that were written.
  returned: when O(report_dir) is set
  type: list
  elements: str
"""

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.repairing import REMEDIATE


def main() -> None:
    run_module(REMEDIATE)


if __name__ == "__main__":
    main()
