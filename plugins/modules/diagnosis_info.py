#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: diagnosis_info
short_description: Find out why a MachineConfigPool is stuck, and how to repair it
version_added: 1.0.0
description:
  - Returns the findings, causes first, and the repair plan. The result is the report that C(docs/reports.md)
    describes.
  - It does not fail over what it finds. A cluster that cannot be read has the status V(unknown), and RV(error) says
    why.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes.read_only
  - unstick.mco._options.diagnosis
  - unstick.mco._options.consent
  - unstick.mco._options.registry_choices
  - unstick.mco._options.kubelet_choices
  - unstick.mco._options.orphan_choices
  - unstick.mco._options.drift_choices
  - unstick.mco._options.uncordon_choices
  - unstick.mco._options.revert_choices
  - unstick.mco._options.unpause_choices
  - unstick.mco._options.drain_choices
  - unstick.mco._hosts
  - unstick.mco._hosts.check_drift
"""

EXAMPLES = r"""
- name: Diagnose a must-gather
  unstick.mco.diagnosis_info:
    source: must-gather.tar.gz
  register: diagnosis

- name: Go on only with a healthy cluster
  ansible.builtin.assert:
    that: diagnosis.status == 'healthy'
"""

RETURN = r"""
status:
  description: V(stuck), V(unknown), V(at_risk), V(progressing) or V(healthy).
  returned: always
  type: str
error:
  description: What could not be read, if anything.
  returned: success
  type: str
findings:
  description: Each with C(id), C(rule), C(severity), C(objects), C(summary), C(evidence), C(advice) and C(caused_by).
  returned: success
  type: list
  elements: dict
plan:
  description: The C(repairs), the C(reboots) that they cost, the C(consent) that they need, and their C(digest).
  returned: success
  type: dict
skipped:
  description: The rules that lacked their inputs, each with C(rule) and C(why).
  returned: success
  type: list
  elements: dict
pools:
  description: As M(unstick.mco.pool_info) returns them.
  returned: success
  type: list
  elements: dict
nodes:
  description: As M(unstick.mco.pool_info) returns them.
  returned: success
  type: list
  elements: dict
cluster:
  description: The cluster's name.
  returned: success
  type: str
cluster_id:
  description: The ClusterVersion's C(clusterID).
  returned: success
  type: str
version:
  description: The version that the cluster runs or is moving to.
  returned: success
  type: str
observed_at:
  description: When the cluster was read, or the dump was taken.
  returned: success
  type: str
live:
  description: False for a dump.
  returned: success
  type: bool
schema_version:
  description: The version of the report's format.
  returned: success
  type: int
"""

from ..module_utils._operations.diagnosis import DIAGNOSIS_INFO
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(DIAGNOSIS_INFO)


if __name__ == "__main__":
    main()
