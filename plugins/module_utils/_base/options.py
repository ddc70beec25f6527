"""What the operator chose and consented to. The fields are the modules' options of the same names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple


class NotGiven(NamedTuple):
    """The cluster_id or approved_plan of a host that their map leaves out. It matches nothing."""

    host: str

    def __str__(self) -> str:
        return f"not given for {self.host}"


@dataclass(frozen=True)
class Options:
    # Diagnosis
    ignore: tuple[str, ...] = ()
    stuck_after: int = 1800
    # Scope
    only: tuple[str, ...] = ()
    pools: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    # Choices
    registry_keep: str = ""
    registry_allow: tuple[str, ...] = ()
    orphans: str = "adopt"
    kubelet_overrides: dict[str, Any] = field(default_factory=dict)
    drift_repair: str = "restore"
    uncordon: tuple[str, ...] = ()
    revert: tuple[str, ...] = ()
    unpause: tuple[str, ...] = ()
    restart_workloads: tuple[str, ...] = ()
    delete_pods: tuple[str, ...] = ()
    # Consent
    allow_repairs: bool = True
    max_reboots: int = 0
    allow_control_plane: bool = False
    allow_downtime: bool = False
    undo_unsafe: bool = False
    cluster_id: str | NotGiven = ""
    approved_plan: str | NotGiven = ""
    # What preflight is asked
    target_version: str = ""
    allow_unjudged: bool = False
    reject_reboots_over: int | None = None
    reject_control_plane: bool = False
    # How a rollout goes
    canary_nodes: tuple[str, ...] = ()
    canary_only: bool = False
    soak: int = 300
    on_failure: str = "revert"
    has_gate: bool = False
    gate_passed: str = ""
    gate_failed: str = ""
    # Patience
    finish_by: str = ""
    node_time: int | None = None
    timeout: int = 3600
    settle_timeout: int = 600
    recheck_after: int = 10
    # Host access. Any module may have to finish a node repair that another began, so these have defaults here.
    host_access: str = "auto"
    host_timeout: int = 180
    ssh_user: str = "core"
    ssh_address: str = "InternalIP"
    ssh_config: str = ""
    ssh_args: str = ""

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> Options:
        given = {item.name: params[item.name] for item in fields(cls) if params.get(item.name) is not None}
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in given.items()
        }
        return cls(**values)
