"""Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  async:
    description: Can run in the background with C(async).
    support: none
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

    FLEET = r"""
options: {}
attributes:
  async:
    description: Can run in the background with C(async).
    support: none
  action:
    description: Runs inside Ansible's own process on the control node, and contacts no cluster.
    support: full
  check_mode:
    description: Does the same in check mode.
    support: full
notes:
  - Every option falls back to the variable of the same name with the prefix C(mco_). A blank value means unset.
  - It is not in the action group, since it takes no connection options.
"""

    READ_ONLY = r"""
options: {}
attributes:
  async:
    description: Can run in the background with C(async).
    support: none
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
