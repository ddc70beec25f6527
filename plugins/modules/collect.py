#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: collect
short_description: Save a small dump without secrets, for a ticket
version_added: 1.1.0
description:
  - Saves what a diagnosis reads of a cluster, or of another dump, as one file that O(source) takes.
  - The contents of files and units are withheld, but for the settings of the kubelet, CRI-O and the registries.
    Whatever looks like a password or a token is masked. Names of nodes, hosts, images and objects stay.
  - It writes nothing to the cluster. The file is written on the control node, in check mode too.
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - unstick.mco._connection
  - unstick.mco._connection.source
  - unstick.mco._attributes.read_only
  - unstick.mco._options.diagnosis
options:
  report_dir:
    description: The folder for the file C(<cluster_name>.dump.json.gz). The current one by default.
    type: path
"""

EXAMPLES = r"""
- name: Boil a must-gather down for a ticket
  unstick.mco.collect:
    source: must-gather.tar.gz
    report_dir: ticket
"""

RETURN = r"""
path:
  description: The file.
  returned: success
  type: str
objects:
  description: How many objects it holds.
  returned: success
  type: int
status:
  description: The status of its source, as M(unstick.mco.health_check) gives it.
  returned: success
  type: str
differing_findings:
  description: The ids of any findings in which the file and its source differ, because of what was withheld.
  returned: success
  type: list
  elements: str
server:
  description: The URL of the API server. Empty for a dump.
  returned: success
  type: str
"""

from ..module_utils._operations.collect import COLLECT
from ..module_utils._operations.module_edge import run_module


def main() -> None:
    run_module(COLLECT)


if __name__ == "__main__":
    main()
