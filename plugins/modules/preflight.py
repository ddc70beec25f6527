#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: preflight
short_description: Judge a change before it is applied, or readiness to upgrade
version_added: 1.0.0
description:
  - Applies manifests to a copy of the cluster or dump, works out what the controller would generate and render, and
    runs the usual rules on the result. Only new findings count.
  - Predicts, for each pool, how many nodes reload a service, are drained or reboot. Where it cannot tell, it says so
    and assumes a reboot.
  - With no manifests it says whether the Machine Config Operator would get through an upgrade. All findings count.
  - It never writes to the cluster.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes.read_only
  - unstick.mco._options.diagnosis
  - unstick.mco._hosts
  - unstick.mco._hosts.check_drift
  - unstick.mco._options.formats
options:
  manifests:
    description:
      - What is to be applied, as one item or a list. Each is a file or folder on the control node, an object, or YAML
        text.
      - "A manifest with C(state: absent) or C($patch: delete) at its top level is a deletion."
      - MachineConfig, KubeletConfig, ContainerRuntimeConfig, MachineConfigPool, Image, Proxy, the mirror sets,
        MachineConfiguration and Node are judged. Other kinds are listed in the report.
      - A Kustomize folder is built by C(kustomize), C(oc) or C(kubectl), and a Butane source by C(butane). ACM
        policies, Templates, SyncSets and ConfigMaps are unwrapped.
      - A path that does not exist, or yields no manifest, is an error.
    type: raw
  deletions:
    description: What is to be deleted first. It takes the forms of O(manifests), and C(Kind/name).
    type: raw
  allow_unjudged:
    description: Pass although an input that may change the nodes could not be opened, such as a Helm chart.
    type: bool
    default: false
    version_added: 1.1.0
  reject_reboots_over:
    description: Reject a change that drains or reboots more nodes than this. By default there is no limit.
    type: int
    version_added: 1.1.0
  reject_control_plane:
    description: Reject a change that drains or reboots a node of the control plane.
    type: bool
    default: false
    version_added: 1.1.0
  target_version:
    description:
      - The release that an upgrade is to reach, such as V(4.21). What would stop it on the way is then reported.
      - With O(manifests), that is judged for the cluster as it would be after them.
    type: str
    version_added: 1.1.0
  report_dir:
    description: A folder on the control node for the reports. They are written on failure too.
    type: path
  fail_on:
    description: The least severity that fails the task. What cannot be judged fails it too, unless this is V(never).
    type: str
    choices: [critical, warning, never]
    default: warning
"""

EXAMPLES = r"""
- name: Judge a merge request
  unstick.mco.preflight:
    manifests: clusters/prod/machine-config/
    deletions: KubeletConfig/old-limits

- name: Judge a patch, and allow no reboot
  unstick.mco.preflight:
    manifests:
      - apiVersion: config.openshift.io/v1
        kind: Image
        metadata: {name: cluster}
        spec:
          registrySources:
            insecureRegistries: ["{{ private_registry }}"]
  register: verdict
  failed_when: verdict is failed or 'reboot' in verdict.impact | map(attribute='action')

- name: Ask whether an upgrade would get through
  unstick.mco.preflight:
"""

RETURN = r"""
status:
  description: The status that the cluster would have, old findings included.
  returned: unless a manifest cannot be read
  type: str
impact:
  description:
    - One entry for each pool, or several where its nodes differ in cost.
    - With no manifests, the rollouts that are due already.
  returned: on success, and on failure where the result is registered
  type: list
  elements: dict
  contains:
    pool:
      description: The pool's name.
      type: str
    nodes:
      description: How many nodes get a new config.
      type: int
    node_names:
      description: Those nodes.
      type: list
      elements: str
    action:
      description: V(none), V(reload), V(drain) or V(reboot).
      type: str
    why:
      description: The changes that call for that action.
      type: str
    assumed:
      description: Whether the reboot is assumed, for want of knowledge.
      type: bool
    paused:
      description: Whether the nodes wait until the pool is unpaused.
      type: bool
report:
  description:
    - The report, as M(unstick.mco.diagnosis_info) returns it, for the cluster as it would be.
    - Each finding has the key C(new). The key C(preflight) lists the manifests that were judged, and those that were
      not.
  returned: on success, and on failure where the result is registered
  type: dict
report_files:
  description: The files that were written.
  returned: when O(report_dir) is set
  type: list
  elements: str
"""

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.preflight import PREFLIGHT


def main() -> None:
    run_module(PREFLIGHT)


if __name__ == "__main__":
    main()
