"""What each host's task found, kept for the tasks that look at the whole fleet.

Ansible takes neither facts nor stats from a failed task, and prints a registered one in full. So the workers leave
their entries in Ansible's private folder for this run, which it deletes at the end.
"""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from ansible import constants

from ..module_utils._model.objects import Json
from ._publishing import write_file


class Entry(NamedTuple):
    summary: Json
    # False where the task failed before it had a report to write.
    reported: bool = True
    # The rest concerns remediate: what tells this cluster from others, whether it has a place in the waves, and
    # why no further cluster may be started.
    identity: str = ""
    due: bool = False
    halt: str = ""


class Ledger:
    def __init__(self, module: str) -> None:
        self._folder = os.path.join(constants.DEFAULT_LOCAL_TMP, f"unstick.mco.{module}")

    def record(self, entry: Entry) -> None:
        name = hashlib.sha256(entry.summary["host"].encode(errors="replace")).hexdigest()
        write_file(self._folder, f"{name}.json", json.dumps(entry._asdict()))

    def entries(self) -> dict[str, Entry]:
        """By host."""
        found = (Entry(**json.loads(path.read_bytes())) for path in Path(self._folder).glob("*.json"))
        return {entry.summary["host"]: entry for entry in found}
