---
security_fixes:
  - >-
    Passwords in ``user:password@host`` without a scheme, such as in the Image config's registry lists, are masked. So are
    the values of keys and options that name a secret (``DB_PASSWORD=``, ``passwordHash:``, ``--creds``, ``sshpass -p``).
bugfixes:
  - >-
    etcd's quorum is counted in members instead of control-plane Nodes. A control-plane repair is held while the etcd
    operator's report is stale or cannot be read.
  - A node that booted its OS image from local storage (PinnedImageSet) is no longer reported as drifted, or rebooted.
  - An OS repair, or a forced update that changes the OS, is held when ``/boot``, ``/sysroot`` or ``/var`` lacks room.
  - >-
    The shipped roles can recreate a rendered config, and ``undo`` can put an orphan back, under OpenShift's
    ``OwnerReferencesPermissionEnforcement``. The roles are unchanged.
  - An unready pod is no longer named as a drain blocker when its disruption budget lets it go (``IfHealthyBudget``).
  - Quantities such as ``50e6``, ``+8Gi`` and ``.5Gi``, and every Go duration, are understood.
  - undo - it refuses to overwrite or outrank a KubeletConfig, ContainerRuntimeConfig or MachineConfig written after the run.
