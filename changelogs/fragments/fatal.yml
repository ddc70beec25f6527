---
minor_changes:
  - >-
    The new rule ``config_fatal`` reports a config with which CRI-O or the kubelet cannot start, whether it waits, is
    paused or is rolling out. It names the object to correct, and is linked to the nodes that went down.
  - >-
    preflight - also rejects broken TOML in ``crio.conf.d`` and ``storage.conf``, a ``policy.json`` that is not JSON, a
    masked kubelet or CRI-O, and more of the settings that stop the kubelet.
  - >-
    preflight - an unknown field of a pool, Image, Proxy or mirror set is reported as ``manifest_field_unknown``. Its
    earlier id still works in ``mco_ignore``.
bugfixes:
  - >-
    Registry files are read with a TOML parser and the rules of containers/image. Files that stop CRI-O no longer pass,
    and valid spellings are no longer rejected.
  - >-
    health_check - no longer prints a command or advice that would release a bad config.
  - >-
    preflight - rejects a change whose rollout could cost etcd its quorum.
  - >-
    preflight - passes a change that corrects only some of an object's faults.
