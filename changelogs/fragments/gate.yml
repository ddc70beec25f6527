minor_changes:
  - The new rule ``run_unfinished`` reports a run that was cut short. Every plan then begins with the repair ``finish_run``.
  - The report has the new keys ``server`` and ``run.reboots_released``.
bugfixes:
  - No repair, and no undo, releases a config that is known to be fatal. The config is judged in the plan, and again just before the release.
  - The report's ``run.reboots`` counts the reboots that happened, and no longer those that were only released.
  - undo - no longer fails over a restored node that has since gone on to another config.
