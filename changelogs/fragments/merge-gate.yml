---
minor_changes:
  - "``preflight`` builds Kustomize folders and Butane sources with your own programs, unwraps ACM policies, Templates, SyncSets and
    ConfigMaps, gives each finding's file and line, and writes the fleet's report."
  - "``preflight`` has the options ``reject_reboots_over``, ``reject_control_plane``, ``allow_unjudged`` and ``target_version``. Apply
    ``rbac/diagnose.yml`` again, so that it may read the node config and the admin gates."
  - "``preflight`` charges a PerformanceProfile, Tuned, APIServer or node config only to the pools that it reaches, and predicts the
    drains that would block."
bugfixes:
  - "``preflight`` no longer passes an input that may hide a change and could not be opened, such as a policy with templates."
  - "``preflight`` and the repairs' gate refuse files on read-only paths, unknown owners, malformed images and a ``policy.json`` that does
    not load. ``preflight`` also reports unknown kubelet settings, and a ``maxUnavailable`` that would cost etcd its quorum."
  - "``preflight`` judges only the files that a kustomization lists."
  - Readiness to upgrade no longer warns of a healthy database's budget whose operator moves the pod.
