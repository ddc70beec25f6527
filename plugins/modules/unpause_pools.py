#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: unpause_pools
short_description: Unpause pools that someone else paused
version_added: 1.1.0
description:
  - Judges the config that the pool's nodes will get, lifts the pause, and waits for the rollout, which counts against
    O(max_reboots). Each pool waits until it is named in O(unpause).
  - A pause that another operator still needs is left alone.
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
  - unstick.mco._options.unpause_choices
"""

EXAMPLES = r"""
- name: Let the workers take their pending change
  unstick.mco.unpause_pools:
    unpause: [worker]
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

from ..module_utils._operations.everyday import UNPAUSE_POOLS
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(UNPAUSE_POOLS)


if __name__ == "__main__":
    main()
