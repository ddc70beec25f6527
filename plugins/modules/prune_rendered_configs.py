#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: prune_rendered_configs
short_description: Delete old rendered MachineConfigs
version_added: 1.0.0
description:
  - Keeps every rendered config that a pool, node or build names, the newest few of each pool, and all of a layered
    pool's.
  - Refuses while anything is degraded, updating or not yet rendered, and checks again before each deletion.
  - It is never part of M(unstick.mco.remediate), and it cannot be undone.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes
options:
  prune_keep:
    description: How many of each pool's newest rendered configs stay, in use or not.
    type: int
    default: 3
  pools:
    description: Prune only the configs of these pools.
    type: list
    elements: str
    default: []
  allow_repairs:
    description: V(false) opts the cluster out, and nothing is deleted.
    type: bool
    default: true
  cluster_id:
    description: Refuse unless the ClusterVersion has this C(clusterID). For a fleet, a map from host to id.
    type: raw
  cluster_name:
    description: The cluster's name in maps by host. The inventory host's name by default.
    type: str
"""

EXAMPLES = r"""
- name: Keep the five newest of each pool
  unstick.mco.prune_rendered_configs:
    prune_keep: 5
"""

RETURN = r"""
server:
  description: The URL of the API server.
  returned: once the cluster was contacted
  type: str
  version_added: 1.1.0
pruned:
  description: The rendered configs that were deleted, or in check mode would be.
  returned: unless it refuses at the start
  type: list
  elements: str
"""

from ..module_utils._operations.module_edge import run_module
from ..module_utils._operations.pruning import PRUNE_RENDERED_CONFIGS


def main() -> None:
    run_module(PRUNE_RENDERED_CONFIGS)


if __name__ == "__main__":
    main()
