"""What a test may turn: the lab's clock and each node's faults."""

from __future__ import annotations

from dataclasses import dataclass, field

OLD, NEW = "4.6", "4.20"


@dataclass
class Timing:
    """Seconds. The comments give the real values."""

    retry: float = 0.5  # backs off to 60
    resync: float = 2.5  # the kubelet's status report, every 300, wakes an idle daemon
    pull: float = 0.5  # 75 on 4.20, 170 on 4.6: how long one attempt tries a pull that fails
    reboot: float = 0.3  # minutes
    drain_timeout: float = 60  # 3600
    uncordon_timeout: float = 60  # 600
    sigkill: float = 2  # 600: how long a deleted daemon pod outlives SIGTERM in mid-update


@dataclass
class Faults:
    retries_paused: bool = False  # a failed sync is not repeated
    update_hangs: bool = False  # an update stops at its OS step
    daemon_crashes: bool = False  # the pod is in CrashLoopBackOff
    keeps_empty_dropins: bool = False  # incident D's writer, which neither writes nor deletes them
    stays_off: bool = False  # a reboot does not end
    ignores_reboot: bool = False  # `systemctl reboot` succeeds and does nothing
    failing_units: set = field(default_factory=set)  # such as "crio.service": they do not start
    unpullable: set = field(default_factory=set)  # images that the registry lacks
    ostree_busy: bool = False  # rpm-ostree has a transaction open
    loses_staged_os: bool = False  # a staged deployment is not finalized at shutdown
    layered_packages: list = field(default_factory=list)
    enforced_files: dict = field(default_factory=dict)  # path -> bytes that another agent keeps putting back
    exec_refused: bool = False  # the kubelet hangs up on exec and logs
    ssh_refused: bool = False
    cut_exec_after: int | None = None  # bytes of stdout after which an exec stream ends with no exit status
    cut_exec_matching: str = ""  # cut only commands with this text in their arguments or stdin
