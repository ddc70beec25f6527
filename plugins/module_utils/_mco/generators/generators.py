"""One interface to the two translators of settings into files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol

from ..machine_configs import KUBELET, RUNTIME, MachineConfig
from ..snapshot import Snapshot
from . import kubelet_checks, kubelet_files, runtime_files
from .settings import Key, Settings


class Generator(Protocol):
    def file_of(self, snapshot: Snapshot, key: Key) -> str: ...

    def read(self, config: MachineConfig) -> Settings: ...

    def contains(self, found: Settings, key: Key, value: Any) -> bool: ...

    def write(self, snapshot: Snapshot, pool: str, settings: Settings) -> dict[str, str]: ...

    def meaning(self, path: str, text: str) -> object: ...

    def recover(self, snapshot: Snapshot, config: MachineConfig, pool: str, outdated: bool) -> Settings | None: ...


GENERATORS: dict[str, Generator] = {KUBELET: kubelet_files, RUNTIME: runtime_files}
SECTIONS = {KUBELET: kubelet_checks.SECTION, RUNTIME: runtime_files.SECTION}


def invalid_reason(snapshot: Snapshot, subject: str, settings: Settings, pools: Iterable[str]) -> str:
    """Why the controller would refuse these settings for these pools, or ""."""
    if subject != KUBELET:
        return runtime_files.invalid_reason(snapshot, settings)
    by_pool = (kubelet_files.pool_refusal(snapshot, pool, settings) for pool in pools)
    return kubelet_checks.invalid_reason(snapshot, settings) or next(filter(None, by_pool), "")
