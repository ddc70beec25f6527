---
minor_changes:
  - The role ``remediate`` runs as the tagged stages ``diagnose``, ``repair``, ``verify`` and ``report``. The six single-repair
    roles have the first three.
  - The variables ``mco_before_repair`` and ``mco_after_repair`` name files of your own tasks, which run before and after a
    repair that is due.
  - Every option of a role's module is now the variable ``<role>_<option>``, with a typed argument spec.
  - Every role leaves its result in ``<role>_result``, also when it fails.
  - The modules of the six single-repair roles take ``triage``, as ``remediate`` does.
bugfixes:
  - A role variable such as ``remediate_only`` was ignored in silence. It is now honoured, and a misspelt or unsupported one
    stops the role. Any other name that starts with the role's name gives a warning.
  - NEXT did not release a repair where the inventory set ``remediate_max_reboots`` or ``remediate_allow_control_plane``.
