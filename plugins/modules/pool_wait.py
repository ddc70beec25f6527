#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pool_wait
short_description: Wait until a change is rendered and rolled out
version_added: 1.0.0
description:
  - Waits until the controller has generated and rendered everything that is applied, and every node has it. It compares
    contents, so it needs no sleep before it, and returns at once where nothing has to roll out.
  - Shows progress, outlasts API outages, and fails early with the diagnosis where the change cannot finish.
  - It only reads. In check mode it is skipped, as the change has not been made.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes.read_only
  - unstick.mco._options.diagnosis
attributes:
  async:
    description: Can run in the background with C(async).
    support: partial
    details: It then shows no progress and no screen, and writes no report files. The result has the report.
options:
  manifests:
    description:
      - The change to wait for, in the forms that M(unstick.mco.preflight) takes. The wait begins once the cluster holds
        it.
      - With no change named, it waits for whatever has been applied.
    type: raw
  deletions:
    description: The objects that the change deletes. It takes the forms of O(manifests), and C(Kind/name).
    type: raw
  objects:
    description: The objects that the change creates or edits, as C(Kind/name). A bare name is a MachineConfig's.
    type: list
    elements: str
    default: []
  pools:
    description: The pools to wait for. By default those that the change reaches, inheriting ones included, or else all.
    type: list
    elements: str
    default: []
  wait_until:
    description: V(rendered) ends the wait once the pools' targets hold the change, which suits paused pools.
    type: str
    choices: [rendered, updated]
    default: updated
  timeout:
    description: Seconds after which the wait fails.
    type: int
    default: 3600
  settle_timeout:
    description: Seconds within which the change must be applied and rendered.
    type: int
    default: 600
  stuck_grace:
    description: Seconds for which a pool must stay stuck before the wait fails. Daemons retry at least once a minute.
    type: int
    default: 10
  report_dir:
    description: A folder on the control node for the reports of a wait that fails.
    type: path
"""

EXAMPLES = r"""
- name: Apply the change
  kubernetes.core.k8s:
    src: chrony.yaml

- name: Wait until every node that it reaches has it
  unstick.mco.pool_wait:
    manifests: chrony.yaml

- name: Wait for a change that another operator makes
  unstick.mco.pool_wait:
    objects: [50-performance-low-latency]
    timeout: 14400
"""

RETURN = r"""
server:
  description: The URL of the API server.
  returned: unless it is skipped or refused
  type: str
  version_added: 1.1.0
pools:
  description: The pools that were waited for, as M(unstick.mco.pool_info) returns them.
  returned: success
  type: list
  elements: dict
elapsed:
  description: The seconds that the wait took.
  returned: success
  type: int
status:
  description: V(stuck), V(unknown), V(at_risk), V(progressing) or V(healthy).
  returned: on failure, if the cluster could be read
  type: str
report:
  description: The report, as M(unstick.mco.diagnosis_info) returns it.
  returned: on failure, where the result is registered
  type: dict
report_files:
  description: The files that were written.
  returned: when O(report_dir) is set and the wait fails
  type: list
  elements: str
"""

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.pool_wait import POOL_WAIT


def main() -> None:
    run_module(POOL_WAIT)


if __name__ == "__main__":
    main()
