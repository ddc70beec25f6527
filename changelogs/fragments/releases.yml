---
minor_changes:
  - The releases up to 5.0 are known, so a misspelt extension or an unknown Ignition spec no longer passes there.
  - >-
    preflight - it rejects a rendered config that is too large for etcd and, from 4.22, a ``systemReservedCgroup`` that
    differs from ``systemCgroups``.
bugfixes:
  - >-
    A worker of a single-node, two-node or arbiter cluster may be rebooted, and a master of a two-node cluster may be
    repaired without a reboot. An arbiter counts as a control-plane node.
  - Before 5.0, a change that would reboot the masters and the arbiter side by side is held, and preflight rejects it.
  - On 5.0, an arbiter pool that waits for the masters is not ``pool_blocked``.
  - On 5.0, the controller's passing refusals at the start of an upgrade are not ``machine_config_invalid``.
  - Changes of disks, filesystems and RAID that the MachineConfiguration lets pass are not refused.
  - preflight - disruption budgets raise no warning on a single-node cluster with workers, where no node is drained.
  - preflight - swap settings and ``logLevel`` 0 are refused on 4.21, and the extension ``wasm`` from 4.22.
  - From 4.17, a KubeletConfig's TLS profile is compared with that of ``APIServer/cluster``, not with Intermediate.
  - On 4.17, a change under ``/etc/crio/policies`` is predicted to cost a reboot.
