#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: health_check
short_description: Diagnose a cluster, show the result and write the reports
version_added: 1.0.0
description:
  - Does what M(unstick.mco.diagnosis_info) does, then shows the operator's screen, writes the reports, and fails by
    O(fail_on).
  - It never writes to the cluster.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes.read_only
  - unstick.mco._options.diagnosis
  - unstick.mco._options.reporting
  - unstick.mco._options.formats
  - unstick.mco._options.baseline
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
- name: Fail on anything that will stop the next upgrade
  unstick.mco.health_check:
    report_dir: reports
    fail_on: warning
"""

RETURN = r"""
status:
  description: V(stuck), V(unknown), V(at_risk), V(progressing) or V(healthy).
  returned: always
  type: str
report:
  description: The report, as M(unstick.mco.diagnosis_info) returns it.
  returned: on success, and on failure where the result is registered
  type: dict
report_files:
  description: The files that were written.
  returned: when O(report_dir) is set
  type: list
  elements: str
"""

from ..module_utils._operations.diagnosis import HEALTH_CHECK
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(HEALTH_CHECK)


if __name__ == "__main__":
    main()
