---
minor_changes:
  - The playbook and role ``history``, and the module ``history_info``, tell each pool's past rollouts with what changed, who wrote it
    and what it cost. The HTML report draws them as a timeline.
  - A finding about a failing node or pool names the source object first, followed back from generated configs, and the Argo CD
    application or ACM policy that applies it. A node that died in an update gets a list of suspects.
  - The new rules are ``os_build_failed``, ``pinned_images_failed``, ``boot_image_update_failed``, ``pull_secret_invalid``,
    ``node_certificate_pending``, ``config_rewritten_in_loop``, ``machine_health_check_active`` and ``hosted_pool_failed``. Where one
    replaces an ``operator_degraded`` finding, ``mco_ignore`` still takes the earlier id.
  - Failed OS updates and blocked drains are told apart by cause, each with its own advice. A drain that cannot finish is reported at once.
  - A pause or a cordon is reported with its holder and time, and as live or a leftover. ``uncordon_nodes`` leaves a live hold alone.
  - The report's new key ``in_progress`` and the screen's ``PROGRESS`` lines say what a cluster is busy with.
  - The ``diagnose`` role reads the further kinds that these need. The earlier role keeps working, with those checks skipped.
bugfixes:
  - The names of MachineOSBuilds and other objects that end in a hash are no longer shortened on the screen.
  - Preflight of an upgrade reports a control plane that would lose its quorum.
