#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: merge_kubelet_configs
short_description: Merge the KubeletConfigs of each pool into one
version_added: 1.0.0
description:
  - Leaves each pool with one KubeletConfig that holds every setting of those before it. One that selects several pools
    is split. ContainerRuntimeConfigs are merged too, where they shadow each other.
  - Where two disagree, the value that the nodes run is kept. Where that cannot be told, or the merge would be invalid,
    it is held for O(kubelet_overrides). Settings that were shadowed take effect, and the plan lists them per pool.
  - Every pool that consumes the generated configs is paused until its rendered config has the merged content.
  - An object that another controller manages is never edited. The repair is then held, with the manifest to commit.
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
  - unstick.mco._options.kubelet_choices
"""

EXAMPLES = r"""
- name: Merge, and decide a dispute over maxPods
  unstick.mco.merge_kubelet_configs:
    kubelet_overrides:
      worker:
        maxPods: 300
    max_reboots: 12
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

from ..module_utils._operations.custom_configs import MERGE_KUBELET_CONFIGS
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(MERGE_KUBELET_CONFIGS)


if __name__ == "__main__":
    main()
