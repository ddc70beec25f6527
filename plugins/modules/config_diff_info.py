#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: config_diff_info
short_description: Tell what differs between two rendered configs, and what it costs
version_added: 1.0.0
description:
  - Gives the decoded difference by file, unit, kernel argument, extension, user and OS image, the source MachineConfig
    behind each change, and whether it costs a reload, a drain or a reboot.
  - By default it compares, for each pool, what its nodes run with its target.
  - A task that does not register the result shows it on the screen.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes.read_only
options:
  pools:
    description: The pools to compare. All by default.
    type: list
    elements: str
    default: []
  old_config:
    description: The rendered config to start from, in place of what the pool's nodes run.
    type: str
  new_config:
    description: The rendered config to arrive at, in place of the pool's target.
    type: str
  show_contents:
    description:
      - Patterns of paths and unit names whose changed lines are shown, beyond a few files known to be harmless.
      - Pull secrets, kubeconfigs and private keys are never shown.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Why are the workers rebooting?
  unstick.mco.config_diff_info:
    pools: [worker]

- name: Compare two configs of a must-gather, with the text of their units
  unstick.mco.config_diff_info:
    source: must-gather.tar.gz
    old_config: rendered-worker-5a8bffb4832cbc665bffc143214fc736
    new_config: rendered-worker-2cbd5161442cf217d45b3324e398f0c1
    show_contents: ["*.service"]
  register: compared
"""

RETURN = r"""
server:
  description: The URL of the API server. Empty for a dump.
  returned: success
  type: str
  version_added: 1.1.0
diffs:
  description: One entry for each pair of configs.
  returned: success
  type: list
  elements: dict
  contains:
    pool:
      description: The pool, where it is known.
      type: str
    old:
      description: The name of the first config.
      type: str
    new:
      description: The name of the second config.
      type: str
    action:
      description: What the move costs a node, as V(none), V(reload), V(drain) or V(reboot).
      type: str
    why:
      description: The changes that call for that action.
      type: str
    assumed:
      description: Whether the reboot is assumed, for want of knowledge.
      type: bool
    unreconcilable:
      description: Why a daemon would refuse the move. Empty where it would not.
      type: str
    sources_added:
      description: The source MachineConfigs that the pool has gained since its current config.
      type: list
      elements: str
    sources_removed:
      description: Those that it has lost.
      type: list
      elements: str
    changes:
      description:
        - Each has C(kind), C(name), C(change), C(action), C(sources), and a summary of both sides in C(old) and C(new).
        - C(change) is V(added), V(removed), V(changed), or V(respelled) for the same content in another encoding or
          order.
        - C(diff) holds the changed lines, where they may be shown.
      type: list
      elements: dict
    unknown:
      description: What could not be compared, because a dump lacks or redacts it.
      type: list
      elements: str
"""

from ..module_utils._operations.config_diff import CONFIG_DIFF_INFO
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(CONFIG_DIFF_INFO)


if __name__ == "__main__":
    main()
