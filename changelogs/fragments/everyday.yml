---
minor_changes:
  - The roles and modules ``revert_change``, ``unpause_pools`` and ``unblock_drains`` take back a bad change, lift someone's pause and
    free a blocked drain. ``remediate`` does the same for the objects named in ``mco_revert``, ``mco_unpause``,
    ``mco_restart_workloads`` and ``mco_delete_pods``.
  - With ``mco_allow_downtime``, a repair may reboot a single-node or two-node control plane, and outlasts the API's absence.
  - "``recover_nodes`` adds missing kernel arguments, restarts a wedged rpm-ostreed and writes a damaged ``currentconfig`` anew."
  - A repair that deletes something, causes downtime or lifts someone's hold has a ``NEXT`` of its own. The plan's new key ``offers``
    lists these.
  - A change to objects that Git or an operator owns is proven by preflight and written to the report folder as YAML.
  - The optional RBAC tier ``repair-workloads`` is new. Apply the other files again for ``revert_change`` and ``unblock_drains``.
bugfixes:
  - A run notices when its pause is lifted while it waits for the controller.
  - The settings for a pool with a PerformanceProfile are put into the profile, and not into the KubeletConfig that it generates.
