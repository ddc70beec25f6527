---
minor_changes:
  - >-
    The drift check finds files that a reverted config left on a node, as the kind ``left_over``. A restore, a forced update
    and the repair of a stranded node remove them with a backup.
  - >-
    ``node_drift_info`` says with ``validated`` whether the daemon minds a difference. A lost mask of a unit with no contents
    is no longer said to degrade the node.
  - >-
    The plan of ``clean_daemon_env`` says which daemons will be killed in mid-update and how long that takes. The plan of
    ``remediate`` includes the repairs that those nodes then need.
bugfixes:
  - >-
    A Degraded daemon that retries an update, and one whose update has stalled, are in mid-update. Their new files are no
    longer reported as drift, and are not restored.
  - >-
    A config that the daemon cannot write is recognised by the daemon's real messages, and its MachineConfig is named. Its
    half-written files are no longer taken for drift. A full disk or an immutable file is not blamed on the config.
  - >-
    The cause of a failed OS pull on 4.16 to 4.21 is read from the daemon's log.
  - >-
    More messages are recognised, namely a damaged ``currentconfig``, a failed reload or restart under a node disruption
    policy, a dead rpm-ostree during validation, missing extension packages, unpublished disruption policies, a required pool
    that is paused with no pending update, and the passing refusals of the 4.22 and 5.0 controllers.
  - >-
    No disruption budget holds the repair of a worker under a single control-plane node, because the MCO does not drain it.
