"""Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  host_access:
    description:
      - How a node's host is reached. V(exec) goes through its machine-config-daemon pod, and V(ssh) uses the system's
        C(ssh) client with the user's own config, agent, bastion and known hosts.
      - V(auto) uses exec where the pod runs and answers, and SSH otherwise.
    type: str
    choices: [auto, exec, ssh]
    default: auto
  host_timeout:
    description: Seconds within which each command on a host must end.
    type: int
    default: 180
  ssh_user:
    description: The user on the nodes. It needs C(sudo) without a password.
    type: str
    default: core
  ssh_address:
    description: Which of the Node's addresses C(ssh) is given. V(name) is the Node's name.
    type: str
    choices: [InternalIP, ExternalIP, InternalDNS, ExternalDNS, Hostname, name]
    default: InternalIP
  ssh_config:
    description: An SSH config file to use in place of the user's own.
    type: path
  ssh_args:
    description: Further arguments for C(ssh), such as C(-J bastion.example.com -i ~/.ssh/cluster).
    type: str
"""

    CHECK_DRIFT = r"""
options:
  check_drift:
    description:
      - Whether to compare the nodes' disks with their rendered configs too, as M(unstick.mco.node_drift_info) does.
      - Drift that no daemon has reported yet is a warning. A host that cannot be read makes the status V(unknown).
    type: bool
    default: false
"""

    RECHECK = r"""
options:
  recheck_after:
    description: Seconds for which a restored file must stay restored, and an uncordoned node uncordoned.
    type: int
    default: 10
"""
