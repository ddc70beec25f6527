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
  - Clusters that the run left out, as with C(--limit), keep their earlier place in those reports.
  - Run it once, in an C(always) section, so that failed hosts count too. A host with no result is V(unknown).
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._attributes.fleet
  - unstick.mco._options.formats
  - unstick.mco._options.baseline
options:
  results_of:
    description: The module whose results in this play are summed up, or V(artifacts) for those of earlier AWX jobs.
    type: str
    choices: [health_check, remediate, artifacts, preflight, rollout]
    default: health_check
  report_dir:
    description: A folder on the control node. The fleet's reports go in its subfolder C(fleet).
    type: path
  webhook:
    description:
      - A URL that gets one JSON message, in Slack's format, when findings have come or gone. It is never shown.
      - The health checks must have had a O(baseline). Nothing is sent in check mode, or for other modules' results.
    type: str
    version_added: 1.1.0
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
notified:
  description: Whether a message went to O(webhook).
  returned: with O(webhook)
  type: bool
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
