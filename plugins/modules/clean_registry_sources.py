#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: clean_registry_sources
short_description: Correct the registry lists of the cluster's Image config
version_added: 1.0.0
description:
  - Trims padded entries, strips the scheme off URLs, and drops entries that are empty or whose meaning is not plain.
  - Where both C(allowedRegistries) and C(blockedRegistries) are set, O(registry_keep) says which survives. That list
    takes effect for the first time, so the repair is held if it would shut out the release image or the internal
    registry.
  - The pools are paused until the rendered C(registries.conf) and C(policy.json) match.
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
  - unstick.mco._options.registry_choices
"""

EXAMPLES = r"""
- name: Keep the allow-list, and let the internal registry in
  unstick.mco.clean_registry_sources:
    registry_keep: allowed
    registry_allow:
      - image-registry.openshift-image-registry.svc:5000
    max_reboots: 6
    allow_control_plane: true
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

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.repairing import CLEAN_REGISTRY_SOURCES


def main() -> None:
    run_module(CLEAN_REGISTRY_SOURCES)


if __name__ == "__main__":
    main()
