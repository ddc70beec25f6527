"""One interface to the two translators of settings into files."""

from __future__ import annotations

from typing import Any, Protocol

from . import kubelet_files, runtime_files
from .machine_configs import KUBELET, RUNTIME, MachineConfig
from .settings import Key, Settings
from .snapshot import Snapshot


class Generator(Protocol):
    SECTION: str

    def file_of(self, snapshot: Snapshot, key: Key) -> str: ...

    def read(self, config: MachineConfig) -> Settings: ...

    def holds(self, found: Settings, key: Key, value: Any) -> bool: ...

    def write(self, snapshot: Snapshot, pool: str, settings: Settings) -> dict[str, str]: ...

    def meaning(self, path: str, text: str) -> object: ...

    def recover(self, snapshot: Snapshot, config: MachineConfig, pool: str, outdated: bool) -> Settings | None: ...

    def invalid_reason(self, snapshot: Snapshot, settings: Settings) -> str: ...


GENERATORS: dict[str, Generator] = {KUBELET: kubelet_files, RUNTIME: runtime_files}
