#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_report
short_description: Sum up the clusters of a play, and publish them to AWX
version_added: 1.0.0
description:
  - Publishes each cluster's summary as M(ansible.builtin.set_stats) does, under a top-level key of its own.
  - With several clusters it also shows the fleet's screen, and writes the fleet's reports.
  - Run it once, in an C(always) section, so that failed hosts count too. A host with no result is V(unknown).
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._attributes.fleet
options:
  results_of:
    description: The module whose results in this play are summed up, or V(artifacts) for those of earlier AWX jobs.
    type: str
    choices: [health_check, remediate, artifacts, preflight, rollout]
    default: health_check
  report_dir:
    description: A folder on the control node. The fleet's reports go in its subfolder C(fleet).
    type: path
"""

EXAMPLES = r"""
- name: Check every cluster
  block:
    - name: Diagnose
      unstick.mco.health_check:
      delegate_to: localhost
  always:
    - name: Sum up
      unstick.mco.fleet_report:
        report_dir: reports
      run_once: true
"""

RETURN = r"""
status:
  description: The worst status of any cluster.
  returned: with several clusters, or from artifacts
  type: str
counts:
  description: How many clusters have each status.
  returned: with several clusters, or from artifacts
  type: dict
report_files:
  description: The fleet's files.
  returned: when they were written
  type: list
  elements: str
"""

from ..module_utils._operations.fleet import FLEET_REPORT
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(FLEET_REPORT)


if __name__ == "__main__":
    main()
