#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: recreate_rendered_config
short_description: Create a deleted rendered config again from a node's disk
version_added: 1.0.0
description:
  - Creates each rendered config that a node still needs, from the daemon's record on a node that has it. O(nodes) and
    O(pools) limit whose needs count. It fails if a guard of M(unstick.mco.recover_nodes) holds it.
  - Up to 4.6 it first restarts the daemons that are Degraded for want of the config, as they would otherwise all
    reboot.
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
  - unstick.mco._hosts.recheck
"""

EXAMPLES = r"""
- name: Bring back the rendered configs that were deleted in use
  unstick.mco.recreate_rendered_config:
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
report_files:
  description: The files that were written.
  returned: when O(report_dir) is set
  type: list
  elements: str
"""

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.nodes import RECREATE_RENDERED_CONFIG


def main() -> None:
    run_module(RECREATE_RENDERED_CONFIG)


if __name__ == "__main__":
    main()
