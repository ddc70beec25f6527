"""Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  action:
    description: Runs inside Ansible's own process on the control node, and as a module where it is delegated elsewhere.
    support: full
  action_group:
    description: Takes the C(module_defaults) of C(group/unstick.mco.mco).
    support: full
    membership: [unstick.mco.mco]
  check_mode:
    description: Can run in check mode, where it writes nothing to the cluster.
    support: full
  diff_mode:
    description: Shows what it changes, or would change, in diff mode.
    support: full
"""

    READ_ONLY = r"""
options: {}
attributes:
  action:
    description: Runs inside Ansible's own process on the control node, and as a module where it is delegated elsewhere.
    support: full
  action_group:
    description: Takes the C(module_defaults) of C(group/unstick.mco.mco).
    support: full
    membership: [unstick.mco.mco]
  check_mode:
    description: Can run in check mode, where it writes nothing to the cluster.
    support: full
  diff_mode:
    description: Shows what it changes, or would change, in diff mode.
    support: N/A
    details: It changes nothing.
"""
