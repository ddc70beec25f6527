#!/usr/bin/python
# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: clean_daemon_env
short_description: Make the daemons' proxy variables match the cluster's proxy
version_added: 1.0.0
description:
  - Sets or removes C(HTTP_PROXY), C(HTTPS_PROXY) and C(NO_PROXY) on the machine-config-daemon DaemonSet, touches no
    other variable, and waits until the daemons have restarted.
  - It is held unless the ControllerConfig already agrees with the Proxy's status, and while a node is making progress
    on an update. Updates that it releases count against O(max_reboots).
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
"""

EXAMPLES = r"""
- name: Remove the variables of a proxy that is gone
  unstick.mco.clean_daemon_env:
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
from ..module_utils._operations.repairing import CLEAN_DAEMON_ENV


def main() -> None:
    run_module(CLEAN_DAEMON_ENV)


if __name__ == "__main__":
    main()
