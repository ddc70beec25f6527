#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: history_info
short_description: Tell why nodes rebooted, rollout by rollout
version_added: 1.1.0
description:
  - Lists each pool's rollouts with their time, what changed, the object that brought each change, the client that wrote
    that object, and what the rollout cost.
  - The history comes from the rendered configs that the cluster still has. RV(limits) says what they cannot show.
  - The HTML report draws the rollouts as a timeline.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._options.diagnosis
  - unstick.mco._attributes.read_only
  - unstick.mco._options.formats
options:
  pools:
    description: The pools to tell of. All by default.
    type: list
    elements: str
    default: []
  most_rollouts:
    description: How many of each pool's latest rollouts to tell. Each costs the read of one rendered config.
    type: int
    default: 20
  report_dir:
    description: A folder on the control node for the reports.
    type: path
"""

EXAMPLES = r"""
- name: Why did the workers reboot last night?
  unstick.mco.history_info:
    pools: [worker]

- name: Draw the timeline of a must-gather
  unstick.mco.history_info:
    source: must-gather.tar.gz
    report_dir: reports
"""

RETURN = r"""
history:
  description: The rollouts of all pools, newest first.
  returned: success
  type: list
  elements: dict
  contains:
    pool:
      description: The pool.
      type: str
    at:
      description: When its config was rendered, or when the pool returned to it. Null where that is not on record.
      type: str
    finished_at:
      description: When the last node was done. Only a pool's latest rollout has that on record.
      type: str
    state:
      description:
        - A pool's latest rollout is V(done), V(rolling) or V(paused).
        - An earlier one is V(past), or V(superseded) where the next config came within 30 seconds.
      type: str
    returned:
      description: Whether the pool went back to an earlier config.
      type: bool
    old_config:
      description: The rendered config before it.
      type: str
    new_config:
      description: The rendered config that it brought.
      type: str
    action:
      description: What it cost each node, as V(none), V(reload), V(drain) or V(reboot).
      type: str
    why:
      description: The changes that called for that action.
      type: str
    assumed:
      description: Whether the reboot is assumed, for want of knowledge.
      type: bool
    nodes:
      description: How many nodes the pool has now.
      type: int
    changes:
      description: Each has C(kind), C(name), C(change) and C(action), as in M(unstick.mco.config_diff_info).
      type: list
      elements: dict
    sources:
      description:
        - The objects that brought the changes. Each has C(kind), C(name), a C(summary) and C(related) objects.
        - C(written_by) and C(written_at) are from its C(managedFields), and null where it has been written since.
        - C(kept_by) names the application or policy that applies it, and C(removed) says that it was deleted.
      type: list
      elements: dict
    untraced:
      description: The changes of which no object at hand is the source.
      type: list
      elements: str
limits:
  description: What the cluster no longer records, a sentence for each thing.
  returned: success
  type: list
  elements: str
report:
  description: The cluster's report, with no plan, and with the above as C(history) and C(history_limits).
  returned: success
  type: dict
report_files:
  description: The paths of the reports.
  returned: when O(report_dir) is set
  type: list
  elements: str
"""

from ..module_utils._operations.history import HISTORY_INFO
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(HISTORY_INFO)


if __name__ == "__main__":
    main()
