"""What each host's task found, kept for the tasks that look at the whole fleet.

Ansible takes neither facts nor stats from a failed task, and prints a registered one in full. So the workers leave
their entries in Ansible's private folder for this run, which it deletes at the end.

Entries belong to a round, and no round sees another's. A round is one play, or a triage with the plays that repair the
hosts that it found due.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ansible import constants

from ..module_utils._kube.objects import Json
from ._publishing import write_file


class Entry(NamedTuple):
    summary: Json
    # False where the task failed before it had a report to write.
    reported: bool = True
    # The rest concerns waves: what tells this cluster from others, whether it still waits for its place in the
    # waves, and why no further cluster may be started.
    identity: str = ""
    due: bool = False
    halt: str = ""
    # Whether that is because this host's rollout waits on purpose.
    waits: bool = False
    # Whether a user's hooks run round this repair. No module sees them fail.
    hooked: bool = False
    # The ids of the play that wrote the entry, and of the play that began its round.
    play: str = ""
    round: str = ""


class Ledger:
    """A module's entries, as the play with this id and these hosts sees them."""

    def __init__(self, module: str, play: str, hosts: Collection[str]) -> None:
        self._folder = os.path.join(constants.DEFAULT_LOCAL_TMP, f"unstick.mco.{module}")
        self._play, self._hosts = play, hosts

    def record(self, entry: Entry, new_round: bool = False) -> None:
        name = hashlib.sha256(entry.summary["host"].encode(errors="replace")).hexdigest()
        entry = entry._replace(play=self._play, round=self._play if new_round else self._round(self.latest()))
        write_file(self._folder, f"{name}.json", json.dumps(entry._asdict()))

    def entries(self) -> dict[str, Entry]:
        """Those of this play's round, by host."""
        latest = self.latest()
        current = self._round(latest)
        return {host: entry for host, entry in latest.items() if entry.round == current}

    def latest(self) -> dict[str, Entry]:
        """Each host's last entry, of whichever round."""
        found = (Entry(**json.loads(path.read_bytes())) for path in sorted(Path(self._folder).glob("*.json")))
        return {entry.summary["host"]: entry for entry in found}

    def _round(self, latest: dict[str, Entry]) -> str:
        own = [entry.round for entry in latest.values() if entry.play == self._play]
        continued = [entry.round for host, entry in latest.items() if entry.due and host in self._hosts]
        return next(iter([*own, *continued]), self._play)
