#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_waves
short_description: Put the clusters that are due for repairs in order
version_added: 1.0.0
description:
  - Works from what M(unstick.mco.remediate) found with O(unstick.mco.remediate#module:triage=true).
  - Fails where two hosts turn out to be one cluster.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._attributes.fleet
options:
  results_of:
    description: The module whose triage is put in order.
    type: str
    choices: [remediate, rollout]
    default: remediate
    version_added: 1.1.0
  canaries:
    description: Hosts that go first, one at a time. If none of them is due, the first host that is due takes the part.
    type: list
    elements: str
    default: []
  wave_size:
    description: How many clusters are repaired at once after the canaries.
    type: int
    default: 5
"""

EXAMPLES = r"""
- name: Put the clusters in order
  unstick.mco.fleet_waves:
    canaries: [staging]
  run_once: true
  register: order
"""

RETURN = r"""
waves:
  description: The hosts of each wave.
  returned: success
  type: list
  elements: list
pattern:
  description: The same hosts in order, for a play's C(hosts).
  returned: success
  type: str
sizes:
  description: The size of each wave, for that play's C(serial).
  returned: success
  type: list
  elements: int
"""

from ..module_utils._operations.fleet import FLEET_WAVES
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(FLEET_WAVES)


if __name__ == "__main__":
    main()
