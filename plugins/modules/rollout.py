#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rollout
short_description: Roll a change out canary first, and take it back if a node fails
version_added: 1.1.0
description:
  - Judges the change as M(unstick.mco.preflight) does, pauses every pool that it reaches, applies it, and moves one
    canary of each pool before the other nodes. Several manifests cost each node one reboot.
  - If a canary fails, the objects are put back, the node is brought back, and the task fails.
  - It is safe to kill. The next run goes on, and needs no manifests for that.
  - A change that is held, rejected or taken back always fails the task, whatever O(fail_on) says.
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
options:
  manifests:
    description: The objects to apply, in every form that M(unstick.mco.preflight) takes.
    type: raw
  deletions:
    description: The objects to delete, as manifests or as C(Kind/name). One that is absent already is no error.
    type: raw
  allow_unjudged:
    description: Roll out the rest although an input that can change the nodes cannot be judged or applied.
    type: bool
    default: false
  canary_nodes:
    description: The nodes that go first. A pool of which none is named gets a canary whose drain will not block.
    type: list
    elements: str
    default: []
  canary_only:
    description: End once the canaries have passed, with the pools paused. A later run without it moves the rest.
    type: bool
    default: false
  soak:
    description: Seconds that each canary must stay healthy.
    type: int
    default: 300
  on_failure:
    description: V(revert) takes the change back. V(stop) leaves it applied, with the pools paused.
    type: str
    choices: [revert, stop]
    default: revert
  has_gate:
    description: Return after each canary's soak with its name in RV(at_gate), so that your own tasks can test it.
    type: bool
    default: false
  gate_passed:
    description: The canary in RV(at_gate) of the last call, if your tasks found it good.
    type: str
  gate_failed:
    description: Why your tasks found that canary bad.
    type: str
"""

EXAMPLES = r"""
- name: Show the order, the reboots and the likely time
  unstick.mco.rollout:
    manifests: 99-worker-chrony.yaml
  check_mode: true
  diff: true

- name: Roll it out, and start no node that would not be back by five
  unstick.mco.rollout:
    manifests: 99-worker-chrony.yaml
    max_reboots: 12
    finish_by: "2027-01-09T05:00:00+01:00"
"""

RETURN = r"""
state:
  description: V(unchanged), V(planned), V(refused), V(waiting), V(stopped), V(taken_back) or V(done).
  returned: where the cluster was read
  type: str
at_gate:
  description: The canary that waits for your gate, or an empty string.
  returned: where the cluster was read
  type: str
status:
  description: The cluster's status after the run, as M(unstick.mco.health_check) gives it.
  returned: always
  type: str
report:
  description: The report. Its key C(rollout) tells what became of the change, and C(run) how long nodes took.
  returned: on success, and on failure where the result is registered
  type: dict
run_id:
  description: The id with which M(unstick.mco.undo) reverts the rollout. Empty where nothing was written.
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
from ..module_utils._operations.rollout import ROLLOUT


def main() -> None:
    run_module(ROLLOUT)


if __name__ == "__main__":
    main()
