#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: undo
short_description: List the recorded runs, or revert one
version_added: 1.0.0
description:
  - Without O(run_id) it lists the runs that are recorded in the cluster, and changes nothing.
  - With it, it reverts that run, finished or not, under the same consent and pauses as a repair. The original objects
    come back, and with them the settings that were in force. Reverting a second time changes nothing.
  - An object that has changed since the run is never overwritten, and the task fails with the reason.
  - Reboots, OS changes and node annotations are not undone.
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
options:
  run_id:
    description: The run to revert, as its output or the list names it.
    type: str
  undo_unsafe:
    description: Whether to revert a repair although a critical finding comes back.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: List the runs
  unstick.mco.undo:

- name: Revert one
  unstick.mco.undo:
    run_id: 20260105-031200-9f2c4e
    max_reboots: 12
"""

RETURN = r"""
server:
  description: The URL of the API server.
  returned: when the runs are listed
  type: str
  version_added: 1.1.0
status:
  description: V(stuck), V(unknown), V(at_risk), V(progressing) or V(healthy).
  returned: with O(run_id)
  type: str
report:
  description: The report on the cluster after the run. Its key C(run) lists the repairs that were made, or would be.
  returned: on success, and on failure where the result is registered
  type: dict
run_id:
  description: The id that undoes this run. Empty where nothing was written.
  returned: success
  type: str
runs:
  description:
    - The recorded runs, oldest first, each with C(id), C(started), C(state), C(repairs), C(undoes) and C(undone_by).
  returned: without O(run_id)
  type: list
  elements: dict
not_undone:
  description: What stays as the run left it.
  returned: with O(run_id)
  type: list
  elements: str
report_files:
  description: The files that were written.
  returned: when O(report_dir) is set
  type: list
  elements: str
"""

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.undoing import UNDO


def main() -> None:
    run_module(UNDO)


if __name__ == "__main__":
    main()
